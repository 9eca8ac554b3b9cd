"""The tracers. They need Python 3.8 and its standard library, and nothing of asvgate."""
