"""How messages travel: direct sockets on the fast path, and one broker for the rest."""
