"""The commands that run and administer the service."""
