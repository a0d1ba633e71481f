"""The file layouts of particular loggers and programs."""
