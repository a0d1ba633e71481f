"""SWMM's hydrology, compiled with numba. It takes a while to load, so only a model that gains by it imports it.

The equations are those of the SWMM Reference Manual: volume 1 for runoff, infiltration and groundwater, and volume 3,
chapter 6, for LID controls. Units are metres and seconds.
"""
