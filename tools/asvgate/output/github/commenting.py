"""One comment on a pull request, rewritten by each run."""

from dataclasses import dataclass

from asvgate.model.errors import UsageError
from asvgate.model.progress import say
from asvgate.output.github.client import Repository
from asvgate.project.events import job_variable, read_event

LIMIT = 65_536
_JOB = "github-actions[bot]"


@dataclass(frozen=True)
class Subject:
    """What was judged: a pull request's head, in one run."""

    label: str
    """`owner:branch`."""
    commit: str
    run_url: str


def subject_of_this_job() -> Subject:
    """Read the subject from the job's event. The report is not trusted: a fork's code wrote it."""
    event = read_event()
    try:
        if run := event.get("workflow_run"):
            label = f"{run['head_repository']['owner']['login']}:{run['head_branch']}"
            return Subject(label, run["head_sha"], run["html_url"])
        head = event["pull_request"]["head"]
        page = "/".join(map(job_variable, ("GITHUB_SERVER_URL", "GITHUB_REPOSITORY")))
        url = f"{page}/actions/runs/{job_variable('GITHUB_RUN_ID')}"
        return Subject(head["label"], head["sha"], url)
    except (AttributeError, KeyError, TypeError) as error:
        raise UsageError(f"This job's event names no pull request: {error!r}") from None


def open_pull_requests(repository: Repository, subject: Subject) -> list[int]:
    """Find the open pull requests whose head is still the judged commit.

    They are looked up, since a run's event lists none for a fork. A pull request with newer commits
    gets its report from a later run.
    """
    found = repository.items("pulls", state="open", head=subject.label)
    return [pull["number"] for pull in found if pull["head"]["sha"] == subject.commit]


def post(
    repository: Repository,
    number: int,
    report: str,
    subject: Subject,
    *,
    key: str,
    author: str | None,
) -> str:
    """Create or update the comment, and return its address.

    An earlier comment is recognised by its marker and its author, since anyone can quote the
    marker.
    """
    marker = f"<!-- asvgate: {key} -->\n"
    footer = f"\n\n<sub>For {subject.commit[:8]}. [Log and full report]({subject.run_url})</sub>"
    room = LIMIT - len((marker + footer).encode())
    body = {"body": marker + report.rstrip().encode()[:room].decode(errors="ignore") + footer}

    comments = f"issues/{number}/comments"
    marked = [c for c in repository.items(comments) if c["body"].startswith(marker.rstrip())]
    if marked and author is None:
        author = _author(repository)
    if earlier := next((c for c in marked if (c.get("user") or {}).get("login") == author), None):
        return str(repository.call("PATCH", f"issues/comments/{earlier['id']}", body)["html_url"])
    return str(repository.call("POST", comments, body)["html_url"])


def _author(repository: Repository) -> str:
    """Return the token's owner, or assume the job's bot. At worst that adds a second comment."""
    if (login := repository.login()) is None:
        say(f"GitHub did not say whose token this is. Assuming {_JOB}; set --author if not.")
    return login or _JOB
