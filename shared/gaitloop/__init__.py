"""The library: everything that two programs, or a notebook, use."""
