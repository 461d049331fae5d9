"""The regression lesson's charts."""
