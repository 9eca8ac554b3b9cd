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
    """Do the work, write and print its report, and exit with its status.

    If the work fails, the files get the error, and the JSON also gets the keys in `empty`. A later
    CI step that reads them then shows that error, and never an earlier run's verdict.
    """
    formats = ((json_file, strict_json), (markdown_file, markdown), (junit_file, junit))
    files = [(path, module.render) for path, module in formats if path is not None]
    for path, _ in files:
        _write(path, "")  # Find an unwritable path now, and not after minutes of measuring.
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
    """Print what a verb did, if it is one that gives no verdict."""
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
    # Write in place, without renaming: the path may be a device, or a CI runner's summary file.
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write the report to {path}: {error.strerror}.") from None
