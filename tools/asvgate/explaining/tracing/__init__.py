"""Traces of a case on two builds. `inside/` runs in the measured environment; the rest reads it."""
