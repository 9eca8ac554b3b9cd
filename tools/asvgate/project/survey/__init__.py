"""What a project that has no configuration yet looks like. Nothing of it is run or imported.

These are guesses from its files, which `init` then puts to the proof.
"""
