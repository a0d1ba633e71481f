"""A dataset on even time steps, its calendar and filters, and its split into training, validation and test."""
