"""Samples several commits side by side, in live worker processes."""
