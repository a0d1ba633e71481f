"""Calibration of SWMM models, and rainfall-runoff models learned from data."""

__version__ = "0.2.0.dev0"
