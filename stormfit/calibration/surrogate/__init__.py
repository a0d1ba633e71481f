"""A cheap model of the full one: the inflows to the network, and a routing learned from full runs."""
