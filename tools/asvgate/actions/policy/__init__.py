"""Applies the settings to a comparison, and reports where a change edits its own gate."""
