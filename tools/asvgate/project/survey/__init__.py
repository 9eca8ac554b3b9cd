"""Inspects a project that has no configuration yet, without running or importing any of it.

The results are guesses from the project's files, which `init` then checks with a trial run.
"""
