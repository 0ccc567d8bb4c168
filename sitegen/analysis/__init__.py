"""Pure functions from runs to rankings, accounts and findings."""
