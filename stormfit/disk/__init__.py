"""A user's own files on disk: inputs to read, and results to save."""
