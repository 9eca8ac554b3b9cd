"""Finds out what each side consists of, and what each case uses of it."""
