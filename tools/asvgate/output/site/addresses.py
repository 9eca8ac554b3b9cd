"""Names for the site's files and anchors, and the web addresses of commits."""

import functools
import os
import re
import zlib
from pathlib import Path

from asvgate.project.git import Git
from asvgate.project.project import Project

_LONGEST = 80


@functools.cache
def slug(name: str) -> str:
    """`name` in a form that is safe as a file name or an anchor.

    If it had to be altered, a checksum is added, so that two names never share a file.
    """
    plain = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:_LONGEST]
    if plain == name and plain not in ("", "index"):
        return plain
    return f"{plain}-{zlib.crc32(name.encode(errors='replace')):08x}".lstrip("-")


def web_address(configured: object) -> str | None:
    """The setting if it is an http or https address. Anything else, such as asv's `#`, is None."""
    fits = isinstance(configured, str) and re.fullmatch(r"https?://[^\s\"<>]+", configured)
    return str(configured) if fits else None


def commit_url(project: Project, git: Git | None) -> str | None:
    """The address that shows a commit once its hash is appended.

    It is asv's `show_commit_url`, or in a GitHub workflow that of the checked-out repository.
    """
    if configured := web_address(project.config["show_commit_url"]):
        return configured
    workspace, server, repository = (
        os.environ.get(f"GITHUB_{name}") for name in ("WORKSPACE", "SERVER_URL", "REPOSITORY")
    )
    if git and workspace and server and repository and Path(workspace).resolve() == git.path:
        return web_address(f"{server}/{repository}/commit/")
    return None
