"""The verdict on a pull request: two commits, case by case."""
