"""Files other tools' results under a commit, a machine and an environment."""

import socket
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from asvgate.actions.request import Location, load_project
from asvgate.measure.machine.identity import Hardware, machine_record
from asvgate.model.errors import CannotMeasure, UsageError
from asvgate.model.numbers import count
from asvgate.model.records import Measured
from asvgate.model.results import ResultFile
from asvgate.output.results import Result
from asvgate.project.git import Git
from asvgate.project.project import find_config
from asvgate.store import sidecar
from asvgate.store.catalogue import FILE_NAME, Catalogue, read_catalogue, write_catalogue
from asvgate.store.documents import read_document
from asvgate.store.importing import Imported, read_foreign
from asvgate.store.merging import merge_result
from asvgate.store.parsing import folder_name
from asvgate.store.writing import write_machine


@dataclass(frozen=True)
class Import:
    results: list[ResultFile]
    left_out: list[str]
    """A sentence for each file, or part of one, that does not count."""


@dataclass(frozen=True)
class _Run:
    """One case of one file, and where it would be stored."""

    path: Path
    commit: str
    env: str
    case: Imported

    @property
    def rank(self) -> tuple[bool, float]:
        """Orders runs: a clean run beats one with uncommitted edits, and then the newer wins.

        A run that is stored under another commit counts as clean, since its edits are taken to be
        that commit.
        """
        is_clean = not self.case.dirty or self.case.commit != self.commit
        return is_clean, self.case.reading.started_at or 0


_Groups = dict[tuple[str, str], dict[str, _Run]]
"""By environment and commit, and then by case."""


def import_(
    *files: Location,
    commit: str | None = None,
    env: str | None = None,
    results: Location | None = None,
    config: Location | None = None,
    machine: str | None = None,
) -> Result:
    """Store the JSON of pyperf or pytest-benchmark as asv results.

    They go under `commit`, or else the one that the file names, or else HEAD. A folder stands
    for the files in it. Of several runs of a commit, the newest clean one counts.
    """
    project = load_project(config) if config or find_config() else None
    git = project.git if project else Git(Path.cwd())
    results_dir = Path(results or (project.results_dir if project else "results"))
    suite = (project and project.in_repository(project.benchmark_dir)) or ""
    paths = [path for each in files for path in _files_at(Path(each))]
    done = import_files(paths, results_dir, git, commit, machine, env, suite)
    lines = [
        f"Imported {count(len(result.readings), 'benchmark')} for {result.commit[:8]} "
        f"into {results_dir / result.machine}, as {result.env}."
        for result in done.results
    ]
    return Result.done("import", *lines, *done.left_out)


def import_files(
    paths: Sequence[Path],
    results_dir: Path,
    git: Git,
    revision: str | None,
    machine: str | None,
    env: str | None,
    suite: str = "",
) -> Import:
    """Import the files. Nothing is written unless all of them can be read."""
    if git.find("HEAD") is None:
        raise UsageError(
            f"{git.path} is not a git repository with commits. "
            "Run this in the measured project's repository."
        )
    runs, left_out = [], []
    for path in dict.fromkeys(paths):
        found = _read(path, suite)
        if revision is None and (reason := _why_left_out(found[0], git)):
            left_out.append(f"Left out {path}: {reason}.")
        else:
            commit = git.resolve(revision or found[0].commit or "HEAD")
            runs += [_Run(path, commit, env or each.environment, each) for each in found]
    if not runs:
        advice = "Nothing was imported. To store a run all the same, name its commit with --commit."
        raise UsageError("\n".join([*left_out, advice]))
    groups = _best_runs(runs, is_commit_given=revision is not None)
    left_out += _superseded(runs, groups)
    imported = [run.case for group in groups.values() for run in group.values()]
    record = _machine(results_dir, imported, machine)
    write_catalogue(results_dir, _catalogue(results_dir, imported))
    write_machine(results_dir, record)
    results = []
    for (_, commit), group in groups.items():
        result, displaced = _store(results_dir, record, git.date(commit), list(group.values()))
        results.append(result)
        if displaced:
            left_out.append(
                f"{commit[:8]} had results already, and the newer values are kept. "
                f"{count(displaced, 'older value')} went to the sidecar."
            )
    return Import(results, left_out)


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if found := sorted([*path.rglob("*.json"), *path.rglob("*.json.gz")]):
        return found
    raise UsageError(f"{path} holds no .json or .json.gz file.")


def _read(path: Path, suite: str) -> list[Imported]:
    if not path.exists():
        raise UsageError(f"There is no file {path}.")
    try:
        return read_foreign(path, suite)
    except ValueError as error:
        raise CannotMeasure(f"Cannot import {path}: {error}") from None


def _why_left_out(imported: Imported, git: Git) -> str | None:
    """Say why a run is not imported: it had uncommitted changes, or its commit is not here."""
    if imported.dirty:
        return f"it was measured with uncommitted changes to {(imported.commit or 'HEAD')[:8]}"
    if imported.commit and git.find(imported.commit) is None:
        return f"it was measured at commit {imported.commit}, which this repository lacks"
    return None


def _best_runs(runs: Sequence[_Run], is_commit_given: bool) -> _Groups:
    """Keep one run for each case and commit: a clean one if there is one, and then the newest."""
    groups: _Groups = {}
    for run in runs:
        group, name = groups.setdefault((run.env, run.commit), {}), run.case.reading.name
        rival = group.setdefault(name, run)
        if rival.case == run.case:
            continue
        # Two files that name no commit may be from different commits.
        is_rerun = rival.case.commit == run.case.commit and (run.case.commit or is_commit_given)
        if not is_rerun or rival.rank == run.rank:
            raise UsageError(
                f"{run.path} holds {name} a second time, and nothing shows that it or "
                f"{rival.path} is a later run of the same commit. "
                "Import it on its own, for another --commit or --env."
            )
        group[name] = max(rival, run, key=lambda each: each.rank)
    return groups


def _superseded(runs: Sequence[_Run], groups: _Groups) -> list[str]:
    best = ((run, groups[run.env, run.commit][run.case.reading.name]) for run in runs)
    lost = Counter((run.path, kept.path, run.commit) for run, kept in best if run is not kept)
    return [
        f"Left out {count(number, 'benchmark')} of {path}: "
        f"{kept} is the run of {commit[:8]} that counts."
        for (path, kept, commit), number in lost.items()
    ]


def _machine(results_dir: Path, imported: list[Imported], name: str | None) -> dict[str, str]:
    """Choose the machine record to store the results under.

    Neither tool records the GPU. So only files from this host go under this machine's name, and
    others go under their CPU's.
    """
    if name:
        try:
            return _stored_record(results_dir, folder_name(name, "it"))
        except ValueError as error:
            raise UsageError(f"Cannot use --machine {name} or its machine.json: {error}") from None
    if {each.hostname for each in imported} == {socket.gethostname()}:
        return machine_record(Hardware.detect(), results_dir, None)
    models = {each.conditions["cpu"] for each in imported if "cpu" in each.conditions}
    if len(models) != 1:
        found = " and ".join(sorted(models)) or "no CPU"
        raise UsageError(f"The files name {found}. Say which machine made them with --machine.")
    return machine_record(Hardware(models.pop(), None), results_dir, None)


def _stored_record(results_dir: Path, name: str) -> dict[str, str]:
    path = results_dir / name / "machine.json"
    record = read_document(path) if path.exists() else {}
    return {key: value for key, value in record.items() if key != "version"} | {"machine": name}


def _catalogue(results_dir: Path, imported: list[Imported]) -> Catalogue:
    try:
        catalogue = dict(read_catalogue(results_dir) or {})
    except ValueError as error:
        raise CannotMeasure(f"Cannot read {results_dir / FILE_NAME}: {error}") from None
    for each in imported:
        name, params = each.reading.benchmark, each.reading.params
        entry = catalogue.setdefault(name, each.entry)
        # The runner of that tool's suites lists the same benchmarks, under versions of its own.
        same_tool = each.tool in (entry.get("version"), entry.get("runner"))
        if not same_tool or (entry.get("unit"), len(entry["params"])) != (each.unit, len(params)):
            raise UsageError(
                f"{name} is already another benchmark's name in {results_dir}. "
                "Rename it, or import with --results into another folder."
            )
        axes = zip(entry["params"], params, strict=True)
        catalogue[name] = {**entry, "params": [list(dict.fromkeys([*a, p])) for a, p in axes]}
    return catalogue


def _store(
    results_dir: Path, record: dict[str, str], date: int, runs: Sequence[_Run]
) -> tuple[ResultFile, int]:
    """Store one commit's runs in one environment. Also return how many values were displaced."""
    newest, now = max(runs, key=lambda run: run.rank), sidecar.now()
    env, commit, case = newest.env, newest.commit, newest.case
    readings = {
        reading.name: reading._replace(started_at=reading.started_at or now)
        for reading in (run.case.reading for run in runs)
    }
    at = int(min(reading.started_at or now for reading in readings.values()))
    measured = Measured(
        machine=record["machine"], env=env, at=at, commit=commit, conditions=case.conditions
    )
    sidecar.write_records(results_dir, [measured])
    result = ResultFile(commit, env, date, record | {"python": case.python}, case.python, readings)
    return result, merge_result(results_dir, result)
