"""How well the data determined the parameters, and how far a hydrograph may be out."""
