"""The options that several verbs share. Where asv has the same option, the spelling is asv's."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Base = Annotated[
    str, Argument(metavar="BASE", help="The commit or branch to compare with, such as main.")
]
Head = Annotated[
    str | None,
    Argument(metavar="HEAD", help="The commit to judge. By default, the one that is checked out."),
]
Strict = Annotated[
    bool,
    Option(
        "--strict",
        help="Exit 3 if any case is `undecided` or `removed`, even one that would pass by default.",
    ),
]
AllowInconclusive = Annotated[
    bool,
    Option(
        "--allow-inconclusive",
        help="Exit 0 instead of 3 if the only problem is cases that are too noisy to judge.",
    ),
]
Deadline = Annotated[
    float | None,
    Option(
        metavar="SECONDS",
        help="Stop after this many seconds, and report what is known. A case that is left "
        "unmeasured gives exit status 3.",
    ),
]
Subset = Annotated[
    bool,
    Option(
        "--pull-request",
        help="Use only the benchmarks that set the attribute `pull_request = True`.",
    ),
]
Force = Annotated[
    bool,
    Option(
        "--force",
        help="Like --all, and measure even if the change touches none of the `paths` in "
        "asvgate.toml.",
    ),
]
All = Annotated[
    bool, Option("--all", help="Time every case, and not only those that the change can affect.")
]
Config = Annotated[
    Path | None,
    Option(
        "--config",
        metavar="FILE",
        help="The project's asv.conf.json. By default it is looked for in this folder, above "
        "it, and in folders such as benchmarks/.",
    ),
]
Bench = Annotated[
    list[str] | None,
    Option(
        "--bench",
        "-b",
        metavar="REGEX",
        help="Use only the cases whose names match. A case is one benchmark with one "
        "combination of its parameters. May be repeated.",
    ),
]
Machine = Annotated[
    str | None,
    Option(
        "--machine",
        "-m",
        metavar="NAME",
        help="The machine's name in the stored results, which by default is its GPU or CPU "
        "model. It has no effect where no results are read or stored.",
    ),
]
Environments = Annotated[
    list[str] | None,
    Option(
        "--environment",
        "-E",
        metavar="SPEC",
        help="Use only this environment, written as for asv, such as virtualenv:3.12. May be "
        "repeated.",
    ),
]
Rounds = Annotated[
    int,
    Option(metavar="N", min=1, help="How many fresh processes measure each case on each commit."),
]
Retry = Annotated[
    bool,
    Option("--retry", help="Also measure the cases that failed or were skipped in an earlier run."),
]
Threshold = Annotated[
    float | None,
    Option(
        metavar="FRACTION",
        help="Fail a case that is slower by more than this fraction: 0.05 is 5%. By default, "
        "`threshold` in asvgate.toml, or else 0.05. A [[rule]] there still overrides "
        "it.",
    ),
]
TimeBudget = Annotated[
    float | None,
    Option(
        metavar="SECONDS",
        min=0,
        help="Stop adding pairs for undecided cases after this many seconds. Every case "
        "still gets its first pairs. By default 90, or more for a long suite.",
    ),
]
Worktree = Annotated[
    bool,
    Option(
        "--worktree", help="Judge the working tree, with its uncommitted changes, in place of HEAD."
    ),
]
Explain = Annotated[
    bool,
    Option(
        "--explain/--no-explain",
        help="By default the five worst slower cases are traced, to say why they are slower. "
        "--no-explain leaves that out.",
    ),
]
Profiles = Annotated[
    Path | None,
    Option(
        "--profiles",
        metavar="DIR",
        help="Write the profiles of each traced case to this folder, as a pstats file for "
        "each commit.",
    ),
]
Brief = Annotated[bool, Option("--brief", help="Print only the summary and what fails.")]
Json = Annotated[
    Path | None,
    Option("--json", metavar="FILE", help="Also write the report to this file as JSON."),
]
Markdown = Annotated[
    Path | None,
    Option(
        "--markdown",
        metavar="FILE",
        help="Also write the report to this file as Markdown, for a pull request's comment.",
    ),
]
Junit = Annotated[
    Path | None,
    Option("--junit", metavar="FILE", help="Also write the report to this file as JUnit XML."),
]
