"""Tuning the knee's impedance toward a target curve."""
