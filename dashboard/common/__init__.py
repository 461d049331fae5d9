"""Experiments, figures and export code that several lessons use."""
