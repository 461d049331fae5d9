"""The lesson on bagging."""
