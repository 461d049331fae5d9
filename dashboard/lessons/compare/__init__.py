"""The compare lesson."""
