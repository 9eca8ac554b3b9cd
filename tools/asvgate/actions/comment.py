"""Posts a report as a pull request's comment, which later runs update."""

import re
from pathlib import Path

from asvgate.actions.request import Location
from asvgate.model.errors import UsageError
from asvgate.output.github.client import Repository
from asvgate.output.github.commenting import open_pull_requests, post, subject_of_this_job
from asvgate.output.results import Result
from asvgate.project.files import read_text

_MAX_BYTES = 1 << 20
_NO_REPORT = "### asvgate: no verdict\n\nThe job stopped before it wrote a report."


def comment(report: Location, *, key: str = "gate", author: str | None = None) -> Result:
    """In GitHub Actions, post the file that `--markdown` wrote, replacing this key's comment."""
    report, lines = Path(report), []
    if not re.fullmatch(r"[\w. ]+(-[\w. ]+)*", key):
        raise UsageError(f"--key {key!r} may hold letters, digits, dots, spaces and single dashes.")
    try:
        text = read_text(report, _MAX_BYTES) if report.exists() else ""
    except ValueError as error:
        raise UsageError(f"Cannot post {report}: {error}.") from None
    if not text.strip():
        # An earlier commit's verdict must not stand in for this one's.
        lines.append(
            f"{report} is missing or empty; the comment will say that there is no verdict."
        )
        text = _NO_REPORT
    repository, subject = Repository.of_this_job(), subject_of_this_job()
    numbers = open_pull_requests(repository, subject)
    for number in numbers:
        lines.append(post(repository, number, text, subject, key=key, author=author))
    if not numbers:
        lines.append(
            f"No open pull request is at {subject.commit[:8]} any more; nothing was posted."
        )
    return Result.done("comment", *lines)
