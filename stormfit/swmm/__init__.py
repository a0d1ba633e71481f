"""SWMM models: the .inp document, its network, time series and options."""
