"""Observed series: datasets and their units, rain, storms and goodness of fit.

`read` builds a dataset from what `parsing` finds in each file. The modules here import neither.
"""
