"""The steps of `init`: drafting a set-up, proving it, and the workflow that runs it."""
