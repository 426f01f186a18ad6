"""Turns frames into impedance commands."""
