"""A simulated wearer on a treadmill."""
