"""Calibrated and learned models, scored side by side on storms that none was fitted to."""
