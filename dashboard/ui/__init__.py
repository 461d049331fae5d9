"""Thin functions over `st.*` that pages are built from."""
