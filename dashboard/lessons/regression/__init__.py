"""The regression lesson."""
