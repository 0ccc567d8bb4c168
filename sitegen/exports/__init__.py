"""The report as CSV tables, JSON and Markdown."""
