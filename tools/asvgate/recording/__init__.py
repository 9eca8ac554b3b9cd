"""Everything that adds to the history: `run`, `import`, `check --confirm` and `calibrate`."""
