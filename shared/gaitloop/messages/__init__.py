"""What services say. `topics` lists every message; the other modules define them."""
