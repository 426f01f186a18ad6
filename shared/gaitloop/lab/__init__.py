"""The lab's hosts and containers: keys for the link between them, and live swaps."""
