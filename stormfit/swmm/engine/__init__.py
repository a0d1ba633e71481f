"""Running SWMM: run files in, series out."""
