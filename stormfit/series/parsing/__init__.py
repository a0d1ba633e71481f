"""From a file's bytes to raw series: cells, numbers, dates, headers and tables."""
