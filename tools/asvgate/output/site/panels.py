"""Charts that set a benchmark's cases side by side at one commit, as its `chart` declares."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np

from asvgate.model.cases import Case
from asvgate.model.history import Series
from asvgate.output.site.budgets import limit_for
from asvgate.output.site.section import Benchmark, Machine, Section
from asvgate.output.site.wording import (
    as_number,
    meanings_of,
    parameter,
    parameter_names,
    title,
    unquoted,
)

_MOST_BARS = 8
_MOST_LINES = 8
_MOST_UNDECLARED = 6


class Kind(StrEnum):
    BARS = auto()
    LINES = auto()


class Measure(StrEnum):
    TIME = auto()
    """The value as stored, whatever its unit."""
    RATE = auto()
    THROUGHPUT = auto()


@dataclass(frozen=True)
class Layout:
    title: str
    kind: Kind
    measure: Measure
    x: int
    """With `series`, an index into the parameters."""
    series: int | None
    baseline: str | None = None
    label: str = ""
    is_declared: bool = False


@dataclass(frozen=True)
class Point:
    series: Series
    name: str
    """The label of its bar or its curve."""
    x: str
    value: float
    interval: Sequence[float] | None
    budget: float | None
    is_cached: bool
    is_baseline: bool


@dataclass(frozen=True)
class Panel:
    """One chart: the cases that agree in every parameter that it does not draw."""

    layout: Layout
    benchmark: Benchmark
    facet: str
    x_name: str
    unit: str
    higher_is_better: bool
    points: Sequence[Point]
    position: int

    @property
    def key(self) -> str:
        return f"{self.benchmark.name} {self.facet}"

    @property
    def is_cached(self) -> bool:
        return all(point.is_cached for point in self.points)

    @property
    def key_to_names(self) -> list[tuple[str, str, bool]]:
        """Each compared name that the chart explains, its meaning, and if it is the baseline."""
        at = self.layout.x if self.layout.series is None else self.layout.series
        found = {unquoted(each.series.case.params[at]): each.is_baseline for each in self.points}
        meanings = meanings_of(self.benchmark.series[0].case)
        return [(name, meanings[name], found[name]) for name in found if name in meanings]

    def speed_up(self, point: Point) -> float | None:
        """How many times as fast as the baseline it is."""
        rivals = [each for each in self.points if each.x == point.x or self.layout.series is None]
        base = next((each for each in rivals if each.is_baseline), None)
        if base is None or base is point or min(base.value, point.value) <= 0:
            return None
        return point.value / base.value if self.higher_is_better else base.value / point.value


def layout_of(case: Case) -> Layout | None:
    """The benchmark's declared chart, or else a curve over a numeric parameter, or else None.

    Raises ValueError if the declaration is wrong.
    """
    names, axes = parameter_names(case), case.benchmark.get("params") or []
    if (chart := case.benchmark.get("chart")) is None:
        numeric = [at for at, axis in enumerate(axes) if len(axis) > 2 and _are_numbers(axis)]
        if not numeric:
            return None
        others = [at for at, a in enumerate(axes) if at != numeric[-1] and len(a) <= _MOST_LINES]
        measure = Measure.RATE if case.bytes_moved and case.unit == "seconds" else Measure.TIME
        return Layout(title(case), Kind.LINES, measure, numeric[-1], next(iter(others), None))
    if not isinstance(chart, dict):
        raise ValueError("it is not a dict")
    if not isinstance(chart.get("meanings", {}), dict):
        raise ValueError("its meanings are not a dict from a parameter's value to a sentence")
    choices: dict[str, Sequence[str | None]] = {
        "kind": [*Kind, None],
        "y": [*Measure, None],
        "x": names,
        "series": [*names, None],
    }
    for key, allowed in choices.items():
        if chart.get(key) not in allowed:
            words = ", ".join(filter(None, allowed)) or "a parameter"
            raise ValueError(f"its {key} is {chart.get(key)!r:.40}, not one of: {words}")
    x, kind = names.index(chart["x"]), Kind(chart.get("kind") or Kind.BARS)
    layout = Layout(
        title=str(chart.get("title") or title(case)),
        kind=kind if _are_numbers(axes[x]) else Kind.BARS,
        measure=Measure(chart.get("y") or Measure.TIME),
        x=x,
        series=names.index(chart["series"]) if chart.get("series") else None,
        baseline=None if chart.get("baseline") is None else str(chart["baseline"]),
        label=str(chart.get("label") or ""),
        is_declared=True,
    )
    if _convert(layout.measure, case, 1.0) is None:
        needed = "bytes_moved" if layout.measure is Measure.RATE else "items"
        raise ValueError(f"its y is {layout.measure}, which needs `{needed}` and a time in seconds")
    return layout


def chart_faults(machine: Machine) -> Iterator[str]:
    for benchmark in machine.benchmarks:
        try:
            layout_of(benchmark.series[0].case)
        except ValueError as error:
            yield f"The `chart` of {benchmark.name} is not drawn: {error}."


def panels_of(section: Section, machine: Machine, benchmark: Benchmark) -> list[Panel]:
    try:
        layout = layout_of(benchmark.series[0].case)
    except ValueError:
        return []
    if layout is None or not benchmark.measured:
        return []
    position, indices = _fullest_commit(benchmark)
    if not (current := list(indices)):
        return []
    case = current[0].case
    names, drawn = parameter_names(case), {layout.x, layout.series}
    bars = {tuple(each.case.params[at] for at in drawn if at is not None) for each in current}
    if layout.kind is Kind.BARS and layout.series is not None and len(bars) > _MOST_BARS:
        drawn.discard(layout.x)
    facets: dict[tuple[str, ...], list[Point]] = {}
    for each in current:
        fixed = [
            parameter(n, each.case.params[at]) for at, n in enumerate(names) if at not in drawn
        ]
        if point := _point(section, layout, each, indices[each]):
            facets.setdefault((*fixed, *[each.env] * machine.has_several_envs), []).append(point)
    unit = {Measure.RATE: "GB/s", Measure.THROUGHPUT: "items/s"}.get(layout.measure, case.unit)
    higher = layout.measure is not Measure.TIME or current[0].criterion.higher_is_better
    return [
        Panel(layout, benchmark, " · ".join(facet), names[layout.x], unit, higher, points, position)
        for facet, points in facets.items()
    ]


def gallery(section: Section, machine: Machine) -> list[list[Panel]]:
    """The charts for an overview, by benchmark, starting with those that compare most names.

    They are the ones that are declared or show a budget. If there is none, a few others stand in.
    """
    groups = [found for each in machine.benchmarks if (found := panels_of(section, machine, each))]
    chosen = [
        panels
        for panels in groups
        if panels[0].layout.is_declared or any(p.budget for each in panels for p in each.points)
    ]
    return sorted(
        chosen or groups[:_MOST_UNDECLARED],
        key=lambda panels: -len({point.name for point in panels[0].points}),
    )


def _fullest_commit(benchmark: Benchmark) -> tuple[int, dict[Series, int]]:
    """Choose the commit to draw: the recent one at which most of the cases have a value.

    Values of different commits would not compare, and the newest commit may have only a few.
    Returns its position, and the index of each series' value there.
    """
    silent = {series for series, _ in benchmark.silent}
    alive = [each for each in benchmark.measured if not each.retired and each not in silent]

    def values_at(position: int) -> dict[Series, int]:
        indices = {
            each: int(np.searchsorted(each.positions, position)) for each in benchmark.measured
        }
        return {
            each: at
            for each, at in indices.items()
            if position in each.positions[at : at + 1] and each.unit_at(at) == each.case.unit
        }

    ends = {int(each.positions[-1]) for each in alive or benchmark.measured}
    found = {position: values_at(position) for position in ends}
    return max(found.items(), key=lambda each: (len(each[1].keys() & alive), each[0]))


def _point(section: Section, layout: Layout, series: Series, at: int) -> Point | None:
    case = series.case
    if (value := _convert(layout.measure, case, float(series.values[at]))) is None:
        return None
    limits = (limit_for(check.budget, case) for check in section.budgets(series))
    limit = next((_convert(layout.measure, case, each) for each in limits if each), None)
    ends = (_convert(layout.measure, case, float(each[at])) for each in (series.lows, series.highs))
    interval = sorted(each for each in ends if each is not None and math.isfinite(each))
    name = layout.label
    if layout.series is not None:
        name = parameter(parameter_names(case)[layout.series], case.params[layout.series])
    compared = case.params[layout.x if layout.series is None else layout.series]
    flags = bool(case.declared("cache_resident")), unquoted(compared) == layout.baseline
    return Point(
        series,
        name,
        case.params[layout.x],
        value,
        interval if interval[1:] else None,
        limit,
        *flags,
    )


def _convert(measure: Measure, case: Case, value: float) -> float | None:
    if measure is Measure.TIME:
        return value
    items = case.declared("items")
    amount = (case.bytes_moved or 0) / 1e9 if measure is Measure.RATE else items
    fits = isinstance(amount, int | float) and amount > 0 and value > 0 and case.unit == "seconds"
    return amount / value if fits else None


def _are_numbers(axis: Sequence[str]) -> bool:
    return all(as_number(each) is not None for each in axis)
