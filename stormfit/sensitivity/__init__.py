"""The sweep job, and its sensitivity indices."""
