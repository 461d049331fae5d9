"""The page for a table of your own."""
