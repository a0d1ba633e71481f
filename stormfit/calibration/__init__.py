"""The calibration job, with its search methods, surrogate and intervals."""
