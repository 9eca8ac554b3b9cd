"""What the cases share: declaring, timing, skipping, and a GPU to work on."""
