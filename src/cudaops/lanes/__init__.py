"""Graph lanes: many small batches in flight at once, each lane replaying its own CUDA graph."""
