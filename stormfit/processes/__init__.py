"""Child processes, for work that may crash or has to be ended."""
