"""File formats: each reader gives named columns of numbers, and knows nothing of gait."""
