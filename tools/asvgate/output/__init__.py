"""Presents results. Nothing in this package decides a verdict."""
