"""Turns a caller's arguments into a project and a selection of its cases."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from asvgate.model.cases import Case, Selection, Shard
from asvgate.model.errors import UsageError
from asvgate.model.masking import environment_masker
from asvgate.project.project import Project

Location = str | os.PathLike[str]
Texts = str | Sequence[str] | None
"""The values of an option that may be repeated."""


@dataclass(frozen=True)
class Request:
    selection: Selection = Selection()
    subset: bool = False
    """Only the cases that declare `pull_request`."""
    force: bool = False
    """Measure even if nothing under `paths` differs."""
    fewest: int = 0
    sizing: bool = False
    """The slowdowns will be accepted, so their size must be measured precisely too."""
    selective: bool = False
    """Time only the cases that the change can reach."""
    dry_run: bool = False
    shard: Shard | None = None
    strict: bool = False
    """Every case needs a verdict."""

    def takes(self, case: Case) -> bool:
        """Say whether the case belongs to this shard."""
        return self.shard is None or case in self.shard

    def chooses(self, case: Case) -> bool:
        return case.name in self.selection and bool(
            not self.subset or case.declared("pull_request")
        )

    def among(
        self, cases: Sequence[Case], was_in_subset: Callable[[Case], bool] = lambda _: False
    ) -> list[Case]:
        chosen = [c for c in self.selection.among(cases) if self.chooses(c) or was_in_subset(c)]
        if not chosen:
            raise UsageError("--pull-request: none of the cases sets `pull_request = True`.")
        return chosen


def texts(given: Texts) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given or ())


def selection_of(bench: Texts, exclude: Texts = None) -> Selection:
    masked = environment_masker().pattern
    return Selection(tuple(map(masked, texts(bench))), tuple(map(masked, texts(exclude))))


def load_project(
    config: Location | None,
    threshold: float | None = None,
    time_budget: float | None = None,
    factor: float | None = None,
) -> Project:
    """Load the project. `threshold`, `time_budget` and `factor` override asvgate.toml."""
    if threshold is not None and factor is not None:
        raise UsageError("--factor 1.1 means the same as --threshold 0.1, so give one of them.")
    project = Project.load(None if config is None else Path(config), threshold)
    budget = project.settings.time_budget if time_budget is None else time_budget
    try:
        settings = replace(project.settings, time_budget=budget, factor=factor)
    except ValueError as error:
        raise UsageError(str(error)) from None
    return replace(project, settings=settings)


def repeated_options(
    config: Location | None, threshold: float | None = None, environments: Texts = None
) -> list[str]:
    """List the options that a suggested command must repeat in order to reproduce this run."""
    given = [
        ("--config", config),
        ("--threshold", threshold),
        *(("-E", spec) for spec in texts(environments)),
    ]
    return [word for name, value in given if value is not None for word in (name, str(value))]
