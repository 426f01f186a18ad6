"""Owns the leg: frames out, commands in, and every limit between."""
