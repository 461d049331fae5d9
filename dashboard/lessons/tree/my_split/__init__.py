"""The view in which a student cuts a few rows by hand."""
