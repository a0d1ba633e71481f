"""Faults in the inputs that SWMM would run without an error. A check only reports, and changes nothing."""
