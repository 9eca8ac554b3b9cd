"""Which cases the difference between two sides can reach. When in doubt, all of them."""
