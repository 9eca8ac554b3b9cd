"""Thin environments, which hold only a commit's packages and pins.

Everything else comes from the outer Python, which is the one that runs asvgate.
"""
