"""Fine-tunes the speed model, one job at a time."""
