"""Experiments that several lessons use: frozen configs in, results out."""
