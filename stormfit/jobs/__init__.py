"""From a job request to the library function that does it: one module for each entry of `api.resources.KINDS`."""
