"""`copy(x, y)` for torch tensors, with interchangeable backends."""
