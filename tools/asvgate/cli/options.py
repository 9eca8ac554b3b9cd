"""Options that several verbs share, spelt as asv spells them."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Base = Annotated[str, Argument(metavar="BASE", help="The commit or branch to compare with.")]
Head = Annotated[str | None, Argument(metavar="HEAD", help="The one to judge; HEAD by default.")]
Strict = Annotated[
    bool, Option("--strict", help="Exit 3 if a case stays undecided, or is removed.")
]
AllowInconclusive = Annotated[
    bool, Option("--allow-inconclusive", help="Exit 0 if cases were measured, but are too noisy.")
]
Deadline = Annotated[
    float | None, Option(metavar="SECONDS", help="Stop then, and report what is known.")
]
Subset = Annotated[
    bool, Option("--pull-request", help="Only the cases that set `pull_request = True`.")
]
Force = Annotated[
    bool, Option("--force", help="Time every case, even if nothing under `paths` has changed.")
]
All = Annotated[
    bool, Option("--all", help="Time every case, and not only those that the change can reach.")
]
Config = Annotated[
    Path | None, Option("--config", metavar="FILE", help="The project's asv.conf.json.")
]
Bench = Annotated[
    list[str] | None,
    Option("--bench", "-b", metavar="REGEX", help="Only the cases that match. May be repeated."),
]
Machine = Annotated[
    str | None,
    Option("--machine", "-m", metavar="NAME", help="The machine's name in the results."),
]
Environments = Annotated[
    list[str] | None,
    Option("--environment", "-E", metavar="SPEC", help="Only this environment, as in asv."),
]
Rounds = Annotated[int, Option(metavar="N", min=1, help="Fresh processes for each commit.")]
Retry = Annotated[bool, Option("--retry", help="Also measure what failed or was skipped before.")]
Threshold = Annotated[
    float | None,
    Option(metavar="FRACTION", help="The smallest slowdown that fails; 0.05 unless configured."),
]
TimeBudget = Annotated[
    float | None,
    Option(
        metavar="SECONDS",
        min=0,
        help="When a comparison stops adding pairs; by default 90, or more for a long suite.",
    ),
]
Worktree = Annotated[bool, Option("--worktree", help="Take uncommitted work as HEAD.")]
Explain = Annotated[
    bool, Option("--explain/--no-explain", help="Trace the five worst slower cases, to say why.")
]
Profiles = Annotated[
    Path | None,
    Option("--profiles", metavar="DIR", help="Write both sides of each trace as pstats files."),
]
Brief = Annotated[bool, Option("--brief", help="Print only the verdict, and what fails.")]
Json = Annotated[Path | None, Option("--json", metavar="FILE", help="Write the result as JSON.")]
Markdown = Annotated[
    Path | None, Option("--markdown", metavar="FILE", help="Write it as a Markdown comment.")
]
Junit = Annotated[Path | None, Option("--junit", metavar="FILE", help="Write it as JUnit XML.")]
