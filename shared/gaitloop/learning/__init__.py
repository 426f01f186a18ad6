"""Continual learning of a wearer's speed."""
