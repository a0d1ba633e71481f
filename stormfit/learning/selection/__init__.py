"""Model selection: which candidates are validated, and which of them are averaged."""
