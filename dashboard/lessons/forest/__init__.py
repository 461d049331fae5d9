"""The lesson on random forests."""
