"""Runs `asv publish` on a list of commits that we supply.

When asv reads git itself, it needs a local branch and drops the commits that a shallow clone lacks.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asv import util
from asv.commands.publish import Publish
from asv.config import Config
from asv.graph import Graph
from asv.repo import Repo

from asvgate.model.errors import CannotMeasure


@dataclass(frozen=True)
class Lineage:
    order: Sequence[str]
    """Every commit, parents first."""
    branches: Mapping[str, Sequence[str]]
    """Each branch's first-parent commits, oldest first."""
    tags: Mapping[str, str]
    names: Mapping[str, str]
    """The commits that other names in the configuration stand for."""
    dates: Mapping[str, int]
    """Commit dates, in milliseconds since 1970. Every tagged commit has one."""


class _Handed(Repo):  # type: ignore[misc]
    """A repository type for asv that answers from a `Lineage` instead of from git.

    asv selects the type by `dvcs` and passes it the configuration's `repo` unchanged, so `repo` can
    carry the lineage.
    """

    dvcs = "asvgate"

    def __init__(self, lineage: Lineage, mirror_path: str) -> None:
        self.lineage = lineage
        self.lines = {
            name: {commit: at for at, commit in enumerate(line)}
            for name, line in lineage.branches.items()
        }

    @classmethod
    def url_match(cls, url: str) -> bool:
        return False

    def get_tags(self) -> dict[str, str]:
        return dict(self.lineage.tags)

    def get_revisions(self, commits: Collection[str]) -> dict[str, int]:
        return {commit: at for at, commit in enumerate(self.lineage.order) if commit in commits}

    def get_date_from_name(self, name: str) -> int:
        return self.lineage.dates[name]

    def get_branch_commits(self, branch: str) -> Collection[str]:
        return self.lines[branch]

    def get_hash_from_name(self, name: str) -> str:
        return self.lineage.names.get(name, name)

    def get_range_spec(self, commit_a: str, commit_b: str) -> tuple[str, str]:
        return commit_a, commit_b

    def get_new_range_spec(self, latest_result: str, branch: str) -> tuple[str, str]:
        return self.get_hash_from_name(latest_result), self.lineage.branches[branch][-1]

    def get_hashes_from_range(self, range_spec: tuple[str, str]) -> list[str]:
        """Newest first."""
        start, end = range_spec
        for name, line in self.lines.items():
            if start in line and end in line:
                return list(self.lineage.branches[name][line[start] + 1 : line[end] + 1])[::-1]
        return []


def publish_explorer(config: Mapping[str, Any], lineage: Lineage) -> None:
    """Publish the configuration's `results_dir` into its `html_dir`, which asv empties first."""
    keys = {"repo": lineage, "dvcs": _Handed.dvcs, "branches": list(lineage.branches)}
    try:
        Publish.run(Config.from_json({**config, **keys}), pull=False)
    except (util.UserError, util.ParallelFailure) as error:
        raise CannotMeasure(f"asv says: {error}") from None


def graph_files(explorer: Path) -> list[str]:
    """List the graph files that an explorer's index implies, or none if the index is damaged."""
    try:
        index = json.loads((explorer / "index.json").read_bytes())
        names, series = list(index["benchmarks"]), index["graph_param_list"]
        places = [(params, name) for params in series for name in (*names, "summary")]
        places += [({"summary": ""}, name) for name in names]
        return [f"{Graph.get_file_path(params, name)}.json" for params, name in places]
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return []
