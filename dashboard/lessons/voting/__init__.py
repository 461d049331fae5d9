"""The voting lesson."""
