"""Fitting the tuners, and the tuning paper's experiments."""
