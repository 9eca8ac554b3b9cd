"""A judged history as `check` reports it: a row for each cause."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from asvgate.model.errors import Exit
from asvgate.model.history import (
    BudgetState,
    Commit,
    Finding,
    FindingGroup,
    History,
    MarkerKind,
    Series,
    State,
)
from asvgate.model.numbers import change, count, quantity
from asvgate.model.settings import SET_BETTER
from asvgate.output.commands import command_line
from asvgate.output.report import Report, Row, Severity
from asvgate.output.reports.advice import accepting, advice, bisecting
from asvgate.output.reports.budgets import budget_rows
from asvgate.output.reports.history_json import document

_LEVELS = {
    State.OPEN: Severity.FAILURE,
    State.PENDING: Severity.WARNING,
    State.EARLIER: Severity.PASS,
    State.YARDSTICK: Severity.NOTICE,
    State.ACCEPTED: Severity.NOTICE,
    State.FIXED: Severity.PASS,
    State.REFUTED: Severity.PASS,
    State.SUPERSEDED: Severity.SKIP,
    State.RETIRED: Severity.SKIP,
}
_MOST_MARKERS = 3


@dataclass(frozen=True)
class Repeated:
    """The options that a suggested command must repeat, to see the same results as this report."""

    shared: Sequence[str] = ()
    """Every verb takes these."""
    choosing: Sequence[str] = ()
    """These choose among the recorded results."""
    since: Sequence[str] = ()


def history_report(history: History, options: Repeated = Repeated()) -> Report:
    several = len({series.env for series in history.series}) > 1

    def command(group: FindingGroup) -> str:
        if history.by_date or group.state not in (State.OPEN, State.PENDING):
            return ""
        if group.state is State.PENDING:
            words = *options.shared, *options.choosing, *options.since
            return command_line("check", "--confirm", *words)
        if group.commits == 1:
            return accepting(group.bad[:8], [*options.shared, *options.choosing])
        env = ["-E", group.worst.series.env] if several and "-E" not in options.shared else []
        return bisecting(group, lambda commit: commit[:8], [*options.shared, *env])

    known = {commit.hash: commit for commit in history.commits}
    rows = [
        *(_group_row(history, group, known, command(group)) for group in history.groups),
        *budget_rows(history.budgets),
        *gap_rows(history),
        *undirected_rows(history),
        *(
            Row(str(problem.path), "unreadable", Severity.ERROR, note=problem.reason)
            for problem in history.problems
        ),
    ]
    levels = {row.level for row in rows}
    judged = sum(1 for series in history.series if len(series.values) and not series.retired)
    status = Exit.of(
        regressed=Severity.FAILURE in levels, unmeasured=Severity.ERROR in levels or not judged
    )
    return Report(
        verb="check",
        headline=_headline(history, rows, judged),
        status=status,
        rows=tuple(sorted(rows, key=lambda row: row.level.value)),
        notices=(*advice(history), *history.notices, *_marker_notices(history)),
        data=document(history),
    )


def undirected_rows(history: History) -> list[Row]:
    """A gain in a direction that was only guessed may be a slowdown."""
    gained = (each for each in history.series if each.improvements and not each.retired)
    names = dict.fromkeys(each.case.name for each in gained if not each.criterion.is_directed)
    return [Row(name, "undecided", Severity.ERROR, note=SET_BETTER) for name in names]


def _group_row(
    history: History, group: FindingGroup, known: Mapping[str, Commit], command: str
) -> Row:
    worst, cases, machines = group.worst, group.cases, group.machines
    commits = known[group.bad].label if group.commits == 1 else _span(group, known)
    about = (
        known[group.bad].subject if group.commits == 1 else f"({count(group.commits, 'commit')})"
    )
    where = machines[0] if len(machines) == 1 else count(len(machines), "machine")
    cells = {
        "before": quantity(worst.before, worst.unit),
        "after": quantity(worst.after, worst.unit),
        "change": change(worst.ratio),
        "remains": _standing(worst.left, worst),
        "commit": commits,
        "machine": where if len(history.machines) > 1 else "",
    }
    note = f"{'slow drift over' if worst.is_drift else 'a step at'} {commits} {about}".strip()
    remark = "confirmed in pairs" if group.confirmed and group.state is State.OPEN else worst.note
    now = (
        "" if worst.now in (None, worst.left) else f"it now stands at {_standing(worst.now, worst)}"
    )
    noted = (f"{each.text} {each.link or ''}".strip() for each in group.notes)
    return Row(
        name=cases[0] + (f" and {len(cases) - 1:,} more" if len(cases) > 1 else ""),
        status=_status(worst),
        level=_LEVELS[group.state],
        cells=cells,
        note="; ".join(filter(None, (note, remark, now, *noted))),
        command=command,
        explanation=group.explanation,
        members=tuple(_case_lines(group, known)) if len(group.findings) > 1 else (),
    )


def _standing(value: float | None, finding: Finding) -> str:
    ratio = f" ({change(value / finding.before)})" if value is not None and finding.before else ""
    return quantity(value, finding.unit) + ratio


def _span(ends: Finding | FindingGroup, known: Mapping[str, Commit]) -> str:
    return f"{known[ends.good].label}..{known[ends.bad].label}"


def _status(finding: Finding) -> str:
    if finding.state is State.OPEN:
        return "drift" if finding.is_drift else "regression"
    return str(finding.state)


def _case_lines(group: FindingGroup, known: Mapping[str, Commit]) -> Iterator[str]:
    """Yield a line for each case, with the figures of the series in which it is worst."""
    by_case: dict[str, list[Finding]] = {}
    for each in group.findings:
        by_case.setdefault(each.series.case.name, []).append(each)
    has_envs = len({each.series.env for each in group.findings}) > 1
    told = {None, group.explanation and group.explanation.cause}
    for name, (first, *others) in by_case.items():
        place = [first.series.machine] * (len(group.machines) > 1) + [first.series.env] * has_envs
        more = {each.series for each in others} - {first.series}
        parts = [
            " to ".join(quantity(value, first.unit) for value in (first.before, first.after)),
            f"{_standing(first.left, first)} remains" if first.left is not None else "",
            f"on {' in '.join(place)}" if place else "",
            f"and in {len(more):,} more series" if more else "",
            _span(first, known) if first.is_drift else "",
            first.note if group.state is not State.OPEN and first.note != group.worst.note else "",
            "not measured in pairs" if group.confirmed and not first.confirmed else "",
        ]
        yield f"{change(first.ratio):>7}  {name}: {', '.join(filter(None, parts))}"
        if first.explanation and first.explanation.cause not in told:
            told.add(first.explanation.cause)
            yield f"{'':9}{first.explanation.summary}"


def gap_rows(history: History) -> Iterator[Row]:
    """Report each case that has stopped giving values. Its old ones would pass for ever."""
    newest = max((machine.newest for machine in history.machines), default=None)
    for series in history.series:
        if series.retired or not series.gaps or (gap := series.gaps[-1]).position != newest:
            continue
        if gap.failed or _had_a_value_just_before(series):
            cause, _, output = gap.reason.partition("\n")
            where = f"at {history.commits[gap.position].hash[:8]} on {series.machine}"
            yield Row(
                series.case.name,
                "failed" if gap.failed else "skipped",
                Severity.ERROR
                if len(series.values) and not series.case.peers
                else Severity.WARNING,
                note=": ".join(filter(None, (f"no value {where}", cause))),
                output=output,
            )


def _had_a_value_just_before(series: Series) -> bool:
    earlier = series.gaps[-2].position if len(series.gaps) > 1 else -1
    return bool(len(series.positions) and series.positions[-1] > earlier)


def _marker_notices(history: History) -> Iterator[str]:
    """Describe the newest markers of each kind. The JSON and the site have all of them."""
    for kind, title in (
        (MarkerKind.BREAK, "A break"),
        (MarkerKind.CONDITIONS, "A change of conditions"),
        (MarkerKind.HOST, "A change in the host's speed"),
    ):
        places: dict[tuple[int, str], list[str]] = {}
        for series in history.series:
            for marker in series.markers:
                if marker.kind is kind:
                    places.setdefault((marker.position, series.machine), []).append(marker.text)
        for (position, machine), texts in sorted(places.items())[-_MOST_MARKERS:]:
            where = f"at {history.commits[position].hash[:8]} on {machine}"
            yield f"{title} {where}, in {len(texts):,} series: {texts[0]}."


def _headline(history: History, rows: Sequence[Row], judged: int) -> str:
    opened = {each.series for each in history.in_state(State.OPEN)}
    causes = len(history.groups_in(State.OPEN))
    statuses = [row.status for row in rows]
    broken = sum(check.state is BudgetState.BROKEN for check in history.budgets)
    parts = ["No open regression" if judged else "Nothing to judge"]
    if opened:
        parts = [f"{count(causes, 'open regression')} in {len(opened):,} series"]
    if broken:
        parts.append(count(broken, "broken budget"))
    if history.problems:
        parts.append(count(len({each.path for each in history.problems}), "unreadable file"))
    parts += [
        f"{number:,} {status}"
        for status in ("failed", "skipped", "undecided", "pending", "earlier", "accepted")
        if (number := statuses.count(status))
    ]
    files = count(history.files, "result file")
    if not judged:
        return f"{', '.join(parts)}: no value in {files}. `asvgate run` records some."
    return f"{', '.join(parts)}. Read {judged:,} series from {files}."
