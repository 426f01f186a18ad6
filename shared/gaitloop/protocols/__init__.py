"""Protocols: the trials of a visit, as a TOML file, and the logic that runs them."""
