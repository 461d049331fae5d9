"""The tree lesson."""
