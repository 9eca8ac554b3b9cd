"""The steps of `init`: drafting a set-up, trying it out, and writing the workflow that runs it."""
