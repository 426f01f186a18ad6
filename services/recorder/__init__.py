"""Writes the bus to MCAP files."""
