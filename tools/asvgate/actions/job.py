"""Parses the arguments that are shared by the verbs that compare commits."""

from contextlib import AbstractContextManager
from dataclasses import dataclass

from asvgate.actions.measuring import Measuring, measure_options
from asvgate.actions.request import (
    Location,
    Texts,
    load_project,
    repeated_options,
    selection_of,
    texts,
)
from asvgate.measure.session import Session, open_session
from asvgate.model.cases import Selection
from asvgate.model.options import MeasureOptions
from asvgate.project.project import Project


class Judging(Measuring, total=False):
    factor: float | None
    """The threshold as asv writes it: 1.1 for 10%."""
    time_budget: float | None
    """Seconds after which no more pairs are added."""
    environments: Texts
    """asv's `--environment` values."""


@dataclass(frozen=True)
class Job:
    project: Project
    selection: Selection
    options: MeasureOptions
    environments: tuple[str, ...]
    repeated: list[str]
    """The options that a suggested command must repeat in order to reproduce this run."""

    @classmethod
    def of(
        cls,
        config: Location | None,
        bench: Texts,
        threshold: float | None,
        given: Judging,
        exclude: Texts = None,
    ) -> "Job":
        rest = given.copy()
        factor, time_budget = rest.pop("factor", None), rest.pop("time_budget", None)
        environments = texts(rest.pop("environments", None))
        options = measure_options(rest)
        flags = [
            ("--factor", factor),
            *(("-a", f"{name}={value}") for name, value in options.attributes.items()),
            ("--cpu-affinity", ",".join(map(str, options.cpu_affinity)) or None),
            ("--launch-method", options.launch_method),
        ]
        repeated = repeated_options(config, threshold, environments)
        repeated += [
            word for name, value in flags if value is not None for word in (name, str(value))
        ]
        project = load_project(config, threshold, time_budget, factor)
        selection = selection_of(bench, exclude)
        return cls(project, selection, options, environments, repeated)

    def session(self) -> AbstractContextManager[Session]:
        return open_session(self.project, self.environments, self.options)
