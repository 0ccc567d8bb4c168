"""From an analysed tree to HTML pages, charts and their data."""
