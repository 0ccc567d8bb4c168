"""One module per input format. Readers know nothing of runs, charts or publishers."""
