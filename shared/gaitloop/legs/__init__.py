"""One Leg interface: simulated, replayed, and the Open Source Leg."""
