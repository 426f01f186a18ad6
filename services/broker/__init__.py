"""Carries everything that is off the fast path."""
