"""Numerical methods that know nothing of hydrology."""
