"""What each release of a package changed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from asvgate.history.model import Series, State
from asvgate.reports.numbers import change, quantity
from asvgate.site.chapter import Chapter, Machine
from asvgate.site.charts.canvas import Canvas
from asvgate.site.charts.panels import Drawing
from asvgate.site.charts.scales import Scale
from asvgate.site.charts.timeline import bottom_margin, commit_axis
from asvgate.site.verdict import Tone
from asvgate.site.wording import full_title

_MOST_MOVERS = 5


@dataclass(frozen=True)
class Cell:
    text: str = ""
    change: str = ""
    tone: Tone = Tone.QUIET


def cells(chapter: Chapter, machine: Machine, series: Series) -> Iterator[Cell]:
    """One a release. Only a finding is shown as slower, so that noise is not."""
    index = {position: at for at, position in enumerate(series.positions.tolist())}
    failed = {gap.position for gap in series.gaps if gap.failed}
    slower = {
        chapter.position[finding.bad]: finding
        for finding in chapter.findings(series)
        if finding.state is not State.REFUTED
    }
    for position in machine.positions:
        if (at := index.get(position)) is None:
            yield Cell("failed" if position in failed else "")
            continue
        text = quantity(float(series.values[at]), series.case.unit)
        if finding := slower.get(position):
            tone = Tone.UNSURE if finding.state is State.PENDING else Tone.BAD
            yield Cell(text, change(finding.ratio), tone)
        elif _is_clearly_better(series, at):
            yield Cell(text, change(series.values[at] / series.values[at - 1]), Tone.GOOD)
        else:
            yield Cell(text)


def draw_movers(canvas: Canvas, chapter: Chapter, machine: Machine) -> Drawing | None:
    """The cases that changed most, one a benchmark, each relative to its first release."""
    best = (max(benchmark.series, key=_spread) for benchmark in machine.benchmarks)
    movers = sorted(filter(_spread, best), key=_spread, reverse=True)[:_MOST_MOVERS]
    if not movers:
        return None
    curves = [series.corrected / series.corrected[0] for series in movers]
    scale = Scale.fitting(min(map(np.min, curves)), max(map(np.max, curves)), "x", from_zero=True)
    canvas.begin(170 + bottom_margin(chapter), scale.room, 8, 8, bottom_margin(chapter))
    commit_axis(canvas, chapter, machine)
    scale.upright(canvas)
    for at, (series, curve) in enumerate(zip(movers, curves, strict=True)):
        xs, ys = canvas.pixels(np.searchsorted(machine.positions, series.positions), curve)
        canvas.line(f"line s{at}", xs, ys)
        canvas.dots(f"s{at}", xs, ys)
    legend = [(f"s{at}", full_title(series.case)) for at, series in enumerate(movers)]
    return Drawing(canvas.finish(f"{chapter.title} by release"), legend, scale.kind == "log")


def _spread(series: Series) -> float:
    values = series.corrected
    if len(values) < 2 or values.min() <= 0 or len(set(series.stretches)) > 1:
        return 0.0
    return math.log(values.max() / values.min())


def _is_clearly_better(series: Series, at: int) -> bool:
    """By twice the threshold, and the next release keeps it."""
    if at == 0 or series.stretches[at] != series.stretches[at - 1] or series.values.min() <= 0:
        return False
    before, after = series.corrected[max(at - 2, 0) : at], series.corrected[at : at + 2]
    if series.criterion.higher_is_better:
        before, after = after, before
    return bool(before.min() / after.max() > 1 + 2 * series.criterion.threshold)
