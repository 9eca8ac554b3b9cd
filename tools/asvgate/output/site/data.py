"""The data files that the site's scripts read.

Each is written as a script, because a page that is opened from file:// may not fetch JSON.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import numpy as np

from asvgate.model.cases import exactly
from asvgate.model.history import Finding, Series
from asvgate.output.commands import command_line
from asvgate.output.console import printable
from asvgate.output.site import tiles, wording
from asvgate.output.site.addresses import slug
from asvgate.output.site.budgets import limit_for
from asvgate.output.site.findings import figures_of, notes_on, size_today
from asvgate.output.site.panels import Panel, Point, panels_of
from asvgate.output.site.releases import movers, short_titles
from asvgate.output.site.section import Machine, Section, anchor_of, key_of, page_of
from asvgate.output.site.verdict import shade_of, tone_of


def data_files(section: Section) -> Iterator[tuple[str, bytes]]:
    """Each file's name under the section's folder, and its content.

    In these files a commit is known by its index in `Section.listed`.
    """
    numbers = {position: at for at, position in enumerate(section.listed)}
    yield "data/section.js", _script(_as_text(_section(section, numbers)))
    for machine in section.machines:
        folder = f"data/{slug(machine.name)}"
        cases = {key_of(each): _series(section, each, numbers) for each in machine.measured}
        yield f"{folder}/cases.js", _script(_as_text(cases))
        yield f"{folder}/panels.js", _script(_as_text(_panels(section, machine, numbers)))
        for name, tile in tiles.tiles_of(machine):
            yield f"{folder}/{name}.js", _script(tile)


def _script(entries: Mapping[str, Any]) -> bytes:
    """One entry on each line, which keeps the diffs of a committed site small."""
    encode = msgspec.json.encode
    lines = b",\n".join(b"%s:%s" % (encode(key), encode(each)) for key, each in entries.items())
    return b"asvgate({\n%s\n});\n" % lines


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {printable(key): _as_text(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_text(each) for each in value]
    return printable(value) if isinstance(value, str) else value


def _quoted(*words: str) -> str:
    """The words, quoted for a shell. The scripts only join these, and never quote by themselves."""
    return command_line(*words).removeprefix("asvgate").lstrip()


def _section(section: Section, numbers: Mapping[int, int]) -> dict[str, Any]:
    commits = []
    for position in section.listed:
        commit, label = section.commit(position), section.label(position)
        names = section.key(position), label, _quoted(label), commit.tags
        commits.append((*names, commit.date, commit.subject, commit.author))
    return {
        "title": section.title,
        "noun": section.noun,
        "options": None if section.history.by_date else _quoted(*section.options),
        "tileWidth": tiles.WIDTH,
        "machines": [
            {
                "name": each.name,
                "key": slug(each.name),
                "envs": each.envs,
                "envOptions": [_quoted("-E", env) for env in each.envs],
                "commits": [numbers[position] for position in each.positions],
            }
            for each in section.machines
        ],
        "commits": commits,
    }


def _series(section: Section, series: Series, numbers: Mapping[int, int]) -> dict[str, Any]:
    case, unit = series.case, series.unit_at(-1)
    stretches = np.unique(series.stretches).tolist() if series.earlier_units else []
    last = int(series.positions[-1])
    limits = (limit_for(check.budget, case) for check in section.budgets(series))
    return {
        "name": case.name,
        "env": series.env,
        "title": wording.full_title(case),
        "words": wording.search_words(case),
        "page": f"{page_of(series)}#{anchor_of(series)}",
        "lastCommit": None
        if last == section.machine(series.machine).positions[-1]
        else numbers[last],
        "row": tiles.row_of(series),
        "unit": unit,
        "units": {str(at): series.earlier_units.get(at, case.unit) for at in stretches},
        "bytes": case.bytes_moved if unit == "seconds" else None,
        "higherIsBetter": series.criterion.higher_is_better,
        # An axis spans at least this share of the value each way, so that noise looks like noise.
        "reach": 2 * series.criterion.threshold,
        "selector": _quoted("-b", exactly(case.name)),
        "limits": [limit for limit in limits if limit is not None],
        "findings": [_finding(section, each, numbers) for each in section.findings(series)],
    }


def _finding(section: Section, finding: Finding, numbers: Mapping[int, int]) -> dict[str, Any]:
    good, bad = (numbers[section.position[each]] for each in (finding.good, finding.bad))
    figures, today = figures_of(section, finding)[0], size_today(section, finding)
    causes = [note.text for note in notes_on(section, finding)]
    causes += [finding.explanation.summary] if finding.explanation else []
    return {
        "state": str(finding.state),
        "tone": str(tone_of(finding.state)),
        "shade": str(shade_of(finding)),
        "good": good,
        "bad": bad,
        "ratio": _rounded(figures.ratio),
        "remains": None if today == figures else _rounded(today.ratio),
        "source": str(figures.source),
        "why": " ".join(causes) or None,
    }


def _rounded(ratio: float | None) -> float | None:
    return None if ratio is None else float(tiles.rounded(np.array(ratio)))


def _panels(section: Section, machine: Machine, numbers: Mapping[int, int]) -> dict[str, Any]:
    found: dict[str, Any] = {
        panel.key: _panel(panel, numbers)
        for benchmark in machine.benchmarks
        for panel in panels_of(section, machine, benchmark)
    }
    if section.is_releases:
        titles = short_titles(machine)
        found["movers"] = [(key_of(series), titles[series]) for series in movers(machine)]
    return found


def _panel(panel: Panel, numbers: Mapping[int, int]) -> dict[str, Any]:
    return {
        "kind": str(panel.layout.kind),
        "unit": panel.unit,
        "higherIsBetter": panel.higher_is_better,
        "xName": panel.x_name,
        "isGrouped": panel.layout.series is not None,
        "commit": numbers[panel.position],
        "points": [_point(panel, point) for point in panel.points],
    }


def _point(panel: Panel, point: Point) -> dict[str, Any]:
    figures = {
        "value": point.value,
        "low": point.interval and point.interval[0],
        "high": point.interval and point.interval[1],
        "limit": point.budget,
        "speedUp": panel.speed_up(point),
    }
    return {
        "case": key_of(point.series),
        "name": point.name,
        "x": wording.as_number(point.x),
        "tick": wording.bare_parameter(panel.x_name, point.x),
        "label": wording.parameter(panel.x_name, point.x),
        "isBaseline": point.is_baseline,
        **{key: float(f"{each:.6g}") for key, each in figures.items() if each is not None},
    }
