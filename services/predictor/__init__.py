"""Turns frames into speed estimates."""
