"""Finds the cases that the difference between two sides can affect. In doubt, that is all."""
