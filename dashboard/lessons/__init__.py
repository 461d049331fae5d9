"""One package for each lesson."""
