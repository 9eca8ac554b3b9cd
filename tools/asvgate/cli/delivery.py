"""Runs a verb's work and hands its report to the terminal, the files and the exit status."""

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NoReturn

import typer

from asvgate.model.errors import CannotMeasure, GateError, UsageError
from asvgate.model.progress import is_verbose
from asvgate.model.stopping import Stopped
from asvgate.output.console import show, tell, write
from asvgate.output.formats import annotations, junit, markdown, strict_json
from asvgate.output.formats.terminal import print_report
from asvgate.output.report import Report, Row, Severity
from asvgate.output.results import Result


def deliver(
    verb: str,
    work: Callable[[], Result],
    *,
    empty: Mapping[str, Any],
    json_file: Path | None = None,
    markdown_file: Path | None = None,
    junit_file: Path | None = None,
    brief: bool = False,
    one_screen: bool = False,
) -> NoReturn:
    """The files are written when the work fails too, with `empty` as the JSON's keys.

    A later CI step that posts or parses them then shows the cause, never an earlier run's verdict.
    """
    formats = ((json_file, strict_json), (markdown_file, markdown), (junit_file, junit))
    files = [(path, module.render) for path, module in formats if path is not None]
    for path, _ in files:
        _write(path, "")  # An unwritable path is better found before minutes of measuring.
    try:
        report = work().report
    except (GateError, Stopped) as cause:
        error = (
            cause if isinstance(cause, GateError) else CannotMeasure(f"Stopped by {cause.cause}.")
        )
        headline, _, detail = str(error).partition("\n")
        rows = (Row(verb, "stopped", Severity.ERROR, output=detail),) if detail else ()
        _export(
            Report(verb, headline, error.status, rows, data={**empty, "error": str(error)}), files
        )
        raise
    _export(report, files)
    print_report(report.briefly() if brief else report, one_screen and not is_verbose())
    raise typer.Exit(int(report.status))


def recount(result: Result) -> None:
    """For a verb that has no verdict, and only tells what it did."""
    for notice in result.notices:
        tell(notice, "yellow")
    show(result.summary)
    if result.error:
        raise CannotMeasure(result.error)


def _export(report: Report, files: list[tuple[Path, Callable[[Report], str]]]) -> None:
    for path, render in files:
        _write(path, render(report))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        write(sys.stdout, annotations.render(report))


def _write(path: Path, text: str) -> None:
    # In place, since the path may be a device or the file that a runner made for its summary.
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
