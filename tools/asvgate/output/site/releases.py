"""A history by release: every case's values in a table, and the largest changes in a chart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from asvgate.model.history import Series
from asvgate.model.numbers import magnitude, quantity
from asvgate.output.site.moves import Move, moves_on
from asvgate.output.site.section import Machine, Section
from asvgate.output.site.wording import full_title

_MOST_MOVERS = 5


@dataclass(frozen=True)
class Cell:
    text: str
    move: Move | None = None
    ratio: float | None = None
    """The move's ratio by the stored values, which pairs may have measured otherwise."""


def release_table(
    section: Section, machine: Machine, positions: Sequence[int]
) -> Iterator[tuple[Series, str, list[Cell]]]:
    """A row for each case, with its title and a cell for each of these releases."""
    moves = {(m.series, at): m for at, own in moves_on(section, machine).items() for m in own}
    for series, title in short_titles(machine).items():
        cells = {gap.position: Cell("failed") for gap in series.gaps if gap.failed}
        values = dict(zip(series.positions.tolist(), series.corrected.tolist(), strict=True))
        for index, (at, value) in enumerate(values.items()):
            move = moves.get((series, at))
            text = quantity(value, series.unit_at(index))
            cells[at] = Cell(text, move, move.stored.ratio if move else None)
        yield series, title, [cells.get(at, Cell("")) for at in positions]


def movers(machine: Machine) -> list[Series]:
    """The cases that changed most from the first release to the last, one a benchmark."""
    best = (max(benchmark.series, key=_net_change) for benchmark in machine.benchmarks)
    return sorted(filter(_net_change, best), key=_net_change, reverse=True)[:_MOST_MOVERS]


def short_titles(machine: Machine) -> Mapping[Series, str]:
    """Each case's title, without a prefix such as `cuda.core: ` that all of them share."""
    titles = {series: full_title(series.case) for series in machine.measured}
    leads = {title.partition(": ")[:2] for title in titles.values()}
    lead = "".join(leads.pop()) if len(leads) == 1 else ""
    return {series: title.removeprefix(lead) or title for series, title in titles.items()}


def _net_change(series: Series) -> float:
    values = series.corrected
    if len(values) < 2 or values.min() <= 0 or len(set(series.stretches)) > 1:
        return 0.0
    return magnitude(values[-1] / values[0])
