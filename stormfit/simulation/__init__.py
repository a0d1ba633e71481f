"""From parameter values to runs to series, and the simulation job."""
