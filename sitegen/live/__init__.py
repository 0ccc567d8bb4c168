"""Following a log as it grows, and serving a site that follows its tree."""
