"""Measure, judge and report on any asv project."""
