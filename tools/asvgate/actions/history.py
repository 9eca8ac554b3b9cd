"""Reads a results folder and judges its history. It writes nothing but its own cache."""

import contextlib
import functools
import gc
import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from asvgate.actions.placing import Placing
from asvgate.judge.history.budgets import check_budgets
from asvgate.judge.history.findings import Circumstances, judge_series
from asvgate.judge.history.groups import corroborated, groups_of, set_aside
from asvgate.judge.history.levels import accounts_of
from asvgate.model.cases import Selection
from asvgate.model.errors import GateError, UsageError
from asvgate.model.history import Branch, Finding, History, Series
from asvgate.model.settings import Break, Settings
from asvgate.model.table import ResultTable
from asvgate.project.branch import order_commits, read_branch
from asvgate.project.project import Project
from asvgate.project.trunk import Trunk
from asvgate.store import inventory
from asvgate.store.listing import CaseList, list_cases
from asvgate.store.loading import load_store
from asvgate.store.provenance import Provenance
from asvgate.store.series import SeriesBuilder
from asvgate.store.sidecar import read_records

EVERYTHING = Selection()


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """Pause the garbage collector, which would search a history's many objects in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@dataclass(frozen=True)
class _Folder:
    path: Path
    store: ResultTable
    provenance: Provenance

    @classmethod
    def read(cls, path: Path, machine: str | None, cache_dir: Path | None) -> "_Folder":
        store, machines = load_store(path, machine, cache_dir)
        if machines and not store.files:
            raise UsageError(
                f"No results are from {machine}; there are: {', '.join(sorted(machines))}."
            )
        return cls(path, store, Provenance.of(read_records(path)))


@_without_collecting()
def judge_project(
    project: Project,
    selection: Selection = EVERYTHING,
    machine: str | None = None,
    *,
    results_dir: Path | None = None,
    branch: str | None = None,
    environments: Collection[str] = (),
    since: str | None = None,
) -> History:
    """Judge a project's results, with the commits in git's order.

    They are ordered by date if there is no repository, as in a source archive, or if `results_dir`
    is given and none of its commits is on the branch. `environments` names those to judge, if not
    all. `since` is a commit or a date.
    """
    folder = _Folder.read(results_dir or project.results_dir, machine, project.cache_dir)
    judge = functools.partial(_judge, folder, project.settings, selection, environments, since)
    if results_dir and not (project.folder / project.config["repo"]).exists():
        return judge()  # Reading a folder is no reason to clone a remote repository.
    try:
        project.git.resolve("HEAD")
    except GateError:
        return judge()
    line = read_branch(project.git, branch or project.branch, project.settings.paths)
    measured = {head.commit for head in folder.store.files}
    if results_dir and measured.isdisjoint(commit.hash for commit in line.commits):
        return judge()
    return judge(Trunk.of(project, branch), line)


@_without_collecting()
def judge_folder(
    results_dir: Path,
    settings: Settings,
    selection: Selection = EVERYTHING,
    machine: str | None = None,
    *,
    environments: Collection[str] = (),
    since: str | None = None,
) -> History:
    """Judge any asv results folder, with its commits in the order of their dates."""
    return _judge(
        _Folder.read(results_dir, machine, None), settings, selection, environments, since
    )


def _judge(
    folder: _Folder,
    settings: Settings,
    selection: Selection,
    environments: Collection[str],
    since: str | None,
    trunk: Trunk | None = None,
    branch: Branch | None = None,
) -> History:
    store, provenance = folder.store, folder.provenance
    project = trunk.project if trunk else None
    recorded = {commit: order for order, (_, _, commit) in enumerate(provenance.measured)}
    commits = order_commits(store.commits(recorded), branch)
    index = {commit.hash: position for position, commit in enumerate(commits)}
    positions = np.array([index.get(head.commit, -1) for head in store.files], dtype=np.int64)
    stored = {head.env for head in store.files}
    if environments and stored and stored.isdisjoint(environments):
        raise UsageError(
            f"No results are from {', '.join(sorted(environments))}; "
            f"there are: {', '.join(sorted(stored))}."
        )

    is_written = trunk.defines if trunk else lambda benchmark: False
    listing = list_cases(folder.path, store, provenance.units, is_written)
    if listing.cases:
        selection.among(list(listing.cases.values()))
    placing = Placing(project, commits, settings)
    newest_known = placing.since(since) if since and commits else -1
    known = Circumstances(
        settings, commits, index, provenance.confirmations, placing.acceptances, _pins_of(project)
    )
    dropped = trunk.dropped(stored) if trunk else set()
    series: list[Series] = []
    findings: list[Finding] = []
    reworded: list[Finding] = []
    # All cases inform the model of the noise, so all are read, whichever are selected.
    for family in _families(folder, listing, settings, index, placing.breaks, dropped):
        if environments and family[0].env not in environments:
            continue
        accounts = accounts_of([each for each in family if len(each.values)])
        for each in family:
            if each.case.name not in selection:
                continue
            judged, found, hidden = (
                judge_series(accounts[each](), known) if each in accounts else (each, [], [])
            )
            first = placing.first_judged(each.case.name)
            series.append(judged)
            findings += [f for f in found if index[f.bad] > first]
            reworded += [f for f in hidden if index[f.bad] > max(first, newest_known)]
    findings = corroborated(findings, index)
    findings = set_aside(findings, index, newest_known) if since else findings
    budgets = [budget for budget in settings.budget if budget.case in selection]
    living = [each for each in series if not each.retired]
    return History(
        commits=commits,
        by_date=branch is None,
        machines=tuple(inventory.machines(store, provenance, positions)),
        series=tuple(series),
        findings=tuple(findings),
        groups=tuple(placing.noted(each, index) for each in groups_of(findings, commits, index)),
        reworded=tuple(reworded),
        budgets=tuple(check_budgets(budgets, living, commits)),
        files=len(store.files),
        problems=(*listing.problems, *store.problems, *provenance.problems),
        notices=(
            *inventory.explain_files(store, positions, commits, branch),
            *listing.notices,
            *inventory.explain_retired(series, dropped),
            *placing.notices({each.case.name for each in living}),
        ),
    )


def _families(
    folder: _Folder,
    listing: CaseList,
    settings: Settings,
    index: Mapping[str, int],
    breaks: Sequence[tuple[int, Break]],
    dropped: Collection[str],
) -> Iterator[list[Series]]:
    """Yield the series of one machine and environment at a time."""
    for where, keys in itertools.groupby(sorted(folder.store.places), key=lambda key: key[:2]):
        cases = [listing.cases[name] for _, _, name in keys]
        criteria = {case.name: settings.criterion(case.name, case.unit) for case in cases}
        builder = SeriesBuilder(folder.store, folder.provenance, where, criteria, index)
        family = []
        for case in cases:
            retired = "the suite no longer has it" if case.name in listing.retired else ""
            retired = f"the matrix no longer has {where[1]}" if where[1] in dropped else retired
            family.append(builder.build(case, breaks, retired))
        if family := [each for each in family if len(each.values) or each.gaps]:
            yield family


def _pins_of(project: Project | None) -> Callable[[str, str], Collection[str]]:
    if project is None:
        return lambda *_: ()
    return functools.cache(project.moved_pins)
