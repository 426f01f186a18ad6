"""The speed network, its streaming inference and filter, and stride labels."""
