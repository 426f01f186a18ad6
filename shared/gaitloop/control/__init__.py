"""Gait phases, impedance, speed scaling and safety."""
