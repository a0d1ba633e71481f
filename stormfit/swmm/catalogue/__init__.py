"""The values that can be calibrated, with their limits and default ranges."""
