"""Validation, base classes and performance code behind the estimators. Not a public API."""
