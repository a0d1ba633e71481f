"""The inputs that a method learns from, and their ranges in training."""
