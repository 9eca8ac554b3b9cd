"""The asv suite: times cudaops and, beside it, its peers."""
