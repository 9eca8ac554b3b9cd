"""One judged history, with what its pages need to name things and to link to them."""

import bisect
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from asvgate.model.history import (
    BudgetCheck,
    Commit,
    Finding,
    FindingGroup,
    History,
    MachineSummary,
    Series,
)
from asvgate.model.machines import names_model
from asvgate.output.site import wording
from asvgate.output.site.addresses import slug


@dataclass(frozen=True, eq=False)
class Benchmark:
    """The series of one benchmark on one machine, in the suite's order."""

    name: str
    series: Sequence[Series]

    @property
    def title(self) -> str:
        return wording.title(self.series[0].case)

    @property
    def page(self) -> str:
        return page_of(self.series[0])

    @property
    def measured(self) -> list[Series]:
        return [each for each in self.series if len(each.values)]

    @property
    def silent(self) -> list[tuple[Series, int]]:
        """The series that gave no value when last tried, and the position where that began."""
        found = []
        for each in self.series:
            last = each.positions.max(initial=-1)
            if since := [gap.position for gap in each.gaps if gap.position > last]:
                found.append((each, since[0]))
        return found


@dataclass(frozen=True, eq=False)
class Machine:
    summary: MachineSummary
    benchmarks: Sequence[Benchmark]
    positions: Sequence[int]
    """The positions of the commits measured on it. They are the columns of all its charts."""

    @property
    def name(self) -> str:
        return self.summary.name

    @property
    def folder(self) -> str:
        return f"machines/{slug(self.name)}/"

    @cached_property
    def series(self) -> list[Series]:
        return [each for benchmark in self.benchmarks for each in benchmark.series]

    @cached_property
    def measured(self) -> list[Series]:
        return [each for each in self.series if len(each.values)]

    @cached_property
    def envs(self) -> list[str]:
        return sorted({each.env for each in self.series})

    @property
    def has_several_envs(self) -> bool:
        return len(self.envs) > 1

    @cached_property
    def previous(self) -> dict[int, int | None]:
        """For each of its positions, the one before."""
        return dict(zip(self.positions, [None, *self.positions], strict=False))


@dataclass(frozen=True, eq=False)
class Section:
    """The pages of one history: the project's own, or that of one package's releases."""

    title: str
    history: History
    folder: str = ""
    """Under the site's root, with a slash at its end."""
    commit_url: str | None = None
    options: Sequence[str] = ()
    """The options, such as `--config`, with which a suggested command finds this history."""
    pinned: str | None = None
    notices: Sequence[str] = ()
    problems: Sequence[str] = ()
    """The unreadable files, by paths that mean the same on every machine."""
    pins: Mapping[int, Mapping[str, str]] = field(default_factory=dict)
    """The tracked versions, by the position of each commit that changed them; oldest first."""
    has_explorer: bool = False
    """asv's explorer of this history is published with it."""

    @cached_property
    def machines(self) -> list[Machine]:
        """The machine that the `pinned` setting names comes first, then those with most cases."""

        def rank(machine: Machine) -> tuple[bool, int, int]:
            is_pinned = names_model(self.pinned or "", machine.name)
            return is_pinned, len(machine.measured), machine.summary.newest

        return sorted(map(self._machine, self.history.machines), key=rank, reverse=True)

    @cached_property
    def measured(self) -> list[int]:
        """The positions of the commits that any machine has measured."""
        return sorted({position for machine in self.machines for position in machine.positions})

    @cached_property
    def listed(self) -> list[int]:
        """The positions of the commits that get a page: those measured or named by a finding."""
        ends = {c for f in self.history.findings for c in (f.good, f.bad, f.fixed_by) if c}
        ends |= {commit for group in self.history.groups for commit in (group.good, group.bad)}
        return sorted({*self.measured, *(self.position[commit] for commit in ends)})

    @cached_property
    def is_releases(self) -> bool:
        """Whether to name commits by version: in a release history, or if all have tags."""
        is_tagged = len(self.measured) > 1 and all(self.commit(at).tags for at in self.measured)
        return is_tagged or bool(self.folder)

    @property
    def noun(self) -> str:
        return "release" if self.is_releases else "commit"

    @cached_property
    def position(self) -> dict[str, int]:
        return {commit.hash: at for at, commit in enumerate(self.history.commits)}

    def commit(self, which: str | int) -> Commit:
        """By hash or by position."""
        return self.history.commits[self.position[which] if isinstance(which, str) else which]

    def label(self, which: str | int) -> str:
        """The commit's tag or short hash, which git accepts too."""
        commit = self.commit(which)
        if self.is_releases and commit.tags:
            return commit.tags[0]
        return commit.hash[: 8 if self._prefixes[commit.hash[:8]] == 1 else 14]

    def key(self, which: str | int) -> str:
        """The commit's name in file names and links."""
        return slug(self.commit(which).hash)

    def page(self, which: str | int) -> str:
        """The path of the commit's page, under the section's folder."""
        return f"commits/{self.key(which)}.html"

    def machine(self, name: str) -> Machine:
        return next(machine for machine in self.machines if machine.name == name)

    def findings(self, series: Series) -> list[Finding]:
        return self._findings.get(series, [])

    def group_of(self, finding: Finding) -> FindingGroup:
        return self._groups[id(finding)]

    def budgets(self, series: Series) -> list[BudgetCheck]:
        return [check for check in self.history.budgets if check.series is series]

    def pins_at(self, position: int) -> Mapping[str, str]:
        return next((self.pins[at] for at in reversed([*self.pins]) if at <= position), {})

    def measured_after(self, commit: str) -> int:
        return len(self.measured) - bisect.bisect_right(self.measured, self.position[commit])

    def waiting(self, machine: Machine) -> int:
        """How many commits that can affect speed came after the machine's newest."""
        return sum(
            each.affects_speed for each in self.history.commits[machine.summary.newest + 1 :]
        )

    @cached_property
    def _prefixes(self) -> Counter[str]:
        return Counter(commit.hash[:8] for commit in self.history.commits)

    @cached_property
    def _findings(self) -> dict[Series, list[Finding]]:
        found: dict[Series, list[Finding]] = {}
        for finding in self.history.findings:
            found.setdefault(finding.series, []).append(finding)
        return found

    @cached_property
    def _groups(self) -> dict[int, FindingGroup]:
        return {id(each): group for group in self.history.groups for each in group.findings}

    def _machine(self, summary: MachineSummary) -> Machine:
        own = [each for each in self.history.series if each.machine == summary.name]
        groups: dict[str, list[Series]] = {}
        for each in sorted(own, key=lambda each: (each.env, each.case.index)):
            groups.setdefault(each.case.benchmark["name"], []).append(each)
        tried = [summary.newest, *(gap.position for each in own for gap in each.gaps)]
        positions = np.unique(np.concatenate([tried, *(each.positions for each in own)]))
        benchmarks = [Benchmark(name, groups[name]) for name in sorted(groups)]
        return Machine(summary, benchmarks, positions.tolist())


def page_of(series: Series) -> str:
    """The path of the page of the series' benchmark, under the section's folder."""
    return f"machines/{slug(series.machine)}/{slug(series.case.benchmark['name'])}.html"


def key_of(series: Series) -> str:
    """The name by which the scripts tell the series from the others of its machine."""
    return f"{series.env} {series.case.name}"


def anchor_of(series: Series) -> str:
    return slug(key_of(series))[-8:]
