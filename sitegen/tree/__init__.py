"""From a folder to runs: crawl, lay out, read, assemble and cache."""
