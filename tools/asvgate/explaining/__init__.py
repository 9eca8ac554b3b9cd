"""Says why a case got slower: `tracing` watches it on both sides, and `causes` compares the two."""
