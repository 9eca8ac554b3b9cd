"""What a workflow needs besides a verdict: results stored in git, and a comment on GitHub."""
