"""The measured project: git, asv's configuration and private API, settings, pins, releases."""
