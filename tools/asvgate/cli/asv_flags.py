"""The flags of asv's own verbs, so that a line written for asv works with `asvgate` in its place.

Some of them mean something here, and reach a verb's `**asv` as keywords for the API. The others are
accepted, hidden from the help, and ignored with a notice.
"""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from asvgate.cli.options import Environments
from asvgate.model.progress import listening, say
from asvgate.output.console import ConsoleListener

Command = Callable[..., None]


def _flag(*names: str, about: str = "") -> Any:
    return Annotated[bool, Option(*names, help=about, hidden=not about)]


def _valued(kind: Any, *names: str, value: str = "", about: str = "") -> Any:
    return Annotated[kind | None, Option(*names, metavar=value, help=about, hidden=not about)]


_COMPARING, _ALL = ("compare", "continuous"), ("compare", "continuous", "bisect", "run")
_FOLLOW_UPS = ("explain", "accept")
"""A report suggests these verbs with the flags of its own run, so they must take those too."""
_HONOURED = {
    "environments": ((*_ALL, *_FOLLOW_UPS), Environments),
    "factor": (
        (*_COMPARING, "bisect", *_FOLLOW_UPS),
        _valued(
            float,
            "--factor",
            "-f",
            value="F",
            about="The threshold as asv writes it: 1.1 fails a case that is more than 10% slower. "
            "Give this or --threshold.",
        ),
    ),
    "quick": (
        (*_COMPARING, "run"),
        _flag(
            "--quick",
            "-q",
            about="Run each case once, only to see whether it works. Speed is not judged, and "
            "nothing is stored.",
        ),
    ),
    "attributes": (
        (*_ALL, *_FOLLOW_UPS),
        _valued(
            list[str],
            "--attribute",
            "-a",
            value="NAME=VALUE",
            about="Set an asv attribute on every benchmark, such as timeout=120. May be repeated.",
        ),
    ),
    "cpu_affinity": (
        (*_ALL, *_FOLLOW_UPS),
        _valued(
            str,
            "--cpu-affinity",
            value="CORES",
            about="Run the benchmarks on these CPU cores, such as 0,2-3.",
        ),
    ),
    "launch_method": (
        (*_ALL, *_FOLLOW_UPS),
        _valued(
            str,
            "--launch-method",
            value="HOW",
            about="How benchmark processes are started, as in asv: auto, spawn or forkserver. By "
            "default, as asv.conf.json says.",
        ),
    ),
    "python": (
        _ALL,
        _valued(
            list[str],
            "--python",
            value="X.Y",
            about="Use this version of Python. It is short for -E :X.Y.",
        ),
    ),
    "show_output": (_ALL, _flag("--show-stderr", "-e", about="Show what the benchmarks print.")),
    "invert": (
        ("bisect",),
        _flag("--invert", "-i", about="Look for the commits where a value fell instead."),
    ),
    "steps": (
        ("run",),
        _valued(
            int, "--steps", "-s", value="N", about="Measure only N commits, spread over the range."
        ),
    ),
    "date_period": (
        ("run",),
        _valued(
            str,
            "--date-period",
            value="TIME",
            about="Measure only commits that lie at least this far apart, such as 1d, 2w or 1M.",
        ),
    ),
    "dry_run": (("run",), _flag("--dry-run", "-n", about="Measure, but store nothing.")),
}
_VERBOSE = _flag("--verbose", "-v", about="Show every row of the report, and the build logs.")

_SAMPLES = "--record-samples --no-record-samples"
# Each row has the verbs, the reason why the flags have no effect, and the flags.
# A flag that ends in = takes a value.
_NEEDLESS = (
    (
        _COMPARING,
        "the report is one table, with the worst case first",
        "--split/-s --sort= --only-changed --no-only-changed",
    ),
    (_COMPARING, "every verdict uses statistics", "--no-stats"),
    (_COMPARING, "nothing is stored", f"{_SAMPLES} --append-samples"),
    (("run",), "samples are always stored", _SAMPLES),
    (
        ("run",),
        "stored results are never measured again",
        "--append-samples --skip-existing/-k --skip-existing-successful --skip-existing-failed "
        "--skip-existing-commits",
    ),
    (("run",), "use `asvgate explain --profiles DIR`", "--profile/-p"),
    (("run",), "the report's last line says where the time went", "--durations="),
    (("run",), "each commit is built, and stored under its own hash", "--set-commit-hash="),
    (("run",), "a remote `repo` is always fetched", "--no-pull"),
    (("bisect",), "nothing is stored", "--skip-save"),
    (("bisect", "run"), "asvgate schedules the builds itself", "--parallel/-j="),
    (
        _ALL,
        "the commits are always measured in turns",
        "--interleave-rounds --no-interleave-rounds --interleave-processes "
        "--no-interleave-processes",
    ),
)


def with_asv_flags(verb: str, command: Command) -> Command:
    """Add `--verbose` to a command, and the flags that asv has for this verb."""
    own = inspect.signature(command).parameters
    honoured = {name: kind for name, (verbs, kind) in _HONOURED.items() if verb in verbs}
    needless = {
        f"needless_{flag.split('/')[0].strip('-=').replace('-', '_')}": (flag, why)
        for verbs, why, flags in _NEEDLESS
        if verb in verbs
        for flag in flags.split()
    }

    @functools.wraps(command)
    def extended(*, verbose: bool, **given: Any) -> None:
        reasons: dict[str, list[str]] = {}
        for name, (flag, why) in needless.items():
            if given.pop(name):
                reasons.setdefault(why, []).append(flag.split("/")[0].rstrip("="))
        if reasons:
            listed = "; ".join(f"{', '.join(flags)} ({why})" for why, flags in reasons.items())
            say(f"These flags of asv have no effect here: {listed}.", "yellow")
        for python in given.pop("python", None) or ():
            spec = "existing:same" if python == "same" else f":{python}"
            given["environments"] = [*(given["environments"] or ()), spec]
        with listening(ConsoleListener(verbose)):
            command(**given)

    added = honoured | {"verbose": _VERBOSE}
    for name, (flag, _) in needless.items():
        names = flag.rstrip("=").split("/")
        added[name] = _valued(str, *names) if flag.endswith("=") else _flag(*names)
    parameters = [each for each in own.values() if each.kind is not each.VAR_KEYWORD] + [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if kind.__origin__ is bool else None,
            annotation=kind,
        )
        for name, kind in added.items()
    ]
    extended.__annotations__ = {each.name: each.annotation for each in parameters}
    vars(extended)["__signature__"] = inspect.Signature(parameters)
    return extended


def machine() -> None:
    """Do nothing. This verb exists because scripts written for asv begin with `asv machine`."""
    say("`machine` has no effect here: asvgate names a machine after its GPU or CPU.", "yellow")


def in_our_order(arguments: list[str]) -> list[str]:
    """Rewrite a command line in asv's style, so that our parser takes it.

    asv allows `-v` and `--config` before the verb, has `find` for `bisect`, and lets `--parallel`
    and `--durations` go without a value.
    """
    rest, early = list(arguments), list[str]()
    while rest and re.fullmatch(r"-v|--verbose|--config(=.*)?", rest[0]):
        taken = 2 if rest[0] == "--config" else 1
        early, rest = early + rest[:taken], rest[taken:]
    words = ["bisect" if rest[:1] == ["find"] else word for word in rest[:1]]
    words += early if rest else []
    for word, following in zip(rest[1:], [*rest[2:], ""], strict=False):
        is_bare = word in ("-j", "--parallel", "--durations")
        words += [word, "all"] if is_bare and not re.fullmatch(r"\d+|all", following) else [word]
    return words
