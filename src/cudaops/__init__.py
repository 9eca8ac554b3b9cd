"""CUDA from Python: kernel launches, transfers, copies and graph lanes."""
