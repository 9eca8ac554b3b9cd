"""`asvgate check`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from asvgate.cases import Selection
from asvgate.cli import options
from asvgate.cli.delivery import deliver
from asvgate.errors import UsageError
from asvgate.history.document import EMPTY
from asvgate.history.judging import judge_folder, judge_project
from asvgate.history.model import History
from asvgate.history.report import history_report
from asvgate.project import Project, find_config, settings_in
from asvgate.reports.model import Report


def command(
    results: Annotated[
        Path | None, Option(metavar="DIR", help="Judge this asv results folder; it is only read.")
    ] = None,
    branch: Annotated[
        str | None, Option(metavar="NAME", help="The branch to judge; the first configured one.")
    ] = None,
    config: options.Config = None,
    bench: options.Bench = None,
    machine: options.Machine = None,
    threshold: options.Threshold = None,
    json: options.Json = None,
    markdown: options.Markdown = None,
    junit: options.Junit = None,
) -> None:
    """Fail on open regressions in the recorded history, and on broken budgets."""

    def judge(project: Project | None) -> History:
        selection = Selection(tuple(bench or ()))
        if project:
            return judge_project(project, selection, machine, results_dir=results, branch=branch)
        assert results is not None
        return judge_folder(results, settings_in(Path.cwd(), threshold), selection, machine)

    def work() -> Report:
        if results and not results.is_dir():
            raise UsageError(f"--results {results} is not a folder.")
        alone = results and not config and not find_config()
        project = None if alone else Project.load(config, threshold)
        return history_report(judge(project), ["--config", str(config)] if config else [])

    deliver("check", work, empty=EMPTY, json_file=json, markdown_file=markdown, junit_file=junit)
