"""Finds the commits that made a case slower."""
