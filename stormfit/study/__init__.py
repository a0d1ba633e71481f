"""A model with its gauges, rain and events: what every job on a model works on."""
