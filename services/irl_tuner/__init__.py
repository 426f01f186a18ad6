"""Tunes the knee, and keeps the wearer's impedance."""
