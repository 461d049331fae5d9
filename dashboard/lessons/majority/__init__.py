"""The majority lesson."""
