"""The boosting lesson."""
