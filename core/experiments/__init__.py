"""Frozen settings in, results out: every number that a page shows is computed here."""
