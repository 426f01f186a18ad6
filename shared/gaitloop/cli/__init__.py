"""The `gaitloop` command."""
