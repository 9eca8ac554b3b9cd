"""The GitHub workflow that gates a project's pull requests."""

import json
import os
import re
from importlib import metadata
from pathlib import Path

from asvgate.project.project import Project
from asvgate.project.pythons import RUNNING

LOCAL_ACTION = "./.github/asvgate"
_OLDEST_FOR_ASVGATE = 11
_HEAD = """\
name: Benchmarks

on:
  pull_request:
  merge_group:
  push: # Only a cache of this branch serves every pull request.
    branches: [{branch}]

permissions:
  contents: read
  pull-requests: write

jobs:
"""
_CHECKOUT = """\
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          submodules: recursive
{lfs}          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: {pythons}
"""
_WHOLE = """\
  gate:
{checkout}      - uses: {action}
        with:
          verb: compare
          config: {config}
          comment: true
"""
_SHARDED = """\
  shard:
    strategy:
      fail-fast: false
      matrix:
        shard: {numbers}
{checkout}      - uses: {action}
        id: shard
        continue-on-error: true # The next job gives the verdict.
        with:
          verb: compare
          config: {config}
          options: --shard ${{{{ matrix.shard }}}}/{shards}
          key: shard-${{{{ matrix.shard }}}}
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{{{ matrix.shard }}}}
          path: ${{{{ runner.temp }}}}/asvgate-shard-${{{{ matrix.shard }}}}
          overwrite: true

  gate:
    needs: shard
    if: always() # A job that is skipped would count as passed.
{checkout}      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - uses: {action}
        with:
          verb: merge
          cache: false
          comment: true
"""


def workflow_for(project: Project, root: Path, branch: str, shards: int) -> str:
    attributes = root / ".gitattributes"
    has_lfs = attributes.is_file() and b"filter=lfs" in attributes.read_bytes()
    checkout = _CHECKOUT.format(lfs="          lfs: true\n" * has_lfs, pythons=_pythons(project))
    return _HEAD.format(branch=json.dumps(branch)) + (_SHARDED if shards > 1 else _WHOLE).format(
        checkout=checkout,
        action=action(),
        config=json.dumps(os.path.relpath(project.config_path, root)),
        shards=shards,
        numbers=list(range(1, shards + 1)),
    )


def action() -> str:
    """Return the `uses:` value: the running commit if it came from GitHub, or else a local path."""
    origin = json.loads(metadata.distribution("asvgate").read_text("direct_url.json") or "{}")
    found = re.search(r"github\.com[:/]([\w.-]+/[\w.-]+?)(\.git)?/?$", origin.get("url", ""))
    commit = origin.get("vcs_info", {}).get("commit_id")
    return f"{found[1]}@{commit}" if found and commit else LOCAL_ACTION


def _pythons(project: Project) -> str:
    """List the Pythons to set up: the project's, ending with one new enough to run asvgate."""
    wanted = list(project.config["pythons"]) or [RUNNING]
    minor = re.fullmatch(r"3\.(\d+)[\d.]*", wanted[-1])
    if not minor or int(minor[1]) < _OLDEST_FOR_ASVGATE:
        wanted.append(RUNNING)
    return json.dumps("\n".join(wanted))
