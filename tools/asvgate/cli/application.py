"""Finds the verb, runs it, and turns every error into a message and an exit status."""

import importlib
import sys
import traceback
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from asvgate.cli.asv_flags import in_our_order, machine, with_asv_flags
from asvgate.model.errors import Exit, GateError
from asvgate.model.platforms import require_posix
from asvgate.model.progress import listening
from asvgate.output.console import ConsoleListener, tell

# Each is the function `command` in the module of that name.
VERBS: list[str] = [
    "init",
    "continuous",
    "compare",
    "explain",
    "bisect",
    "accept",
    "run",
    "check",
    "calibrate",
    "publish",
    "merge",
    "import",
    "store",
    "comment",
    "releases",
    "doctor",
]


def _options(
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Measure, judge and publish a Python project's performance.

    Exit status: 0 passed, 1 regression, 2 wrong usage, 3 could not measure, or inconclusive.
    """
    if show_version:
        print(f"asvgate {version('asvgate')}")
        raise typer.Exit


def build_application(arguments: list[str]) -> typer.Typer:
    application = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    application.callback(invoke_without_command=True)(_options)
    # A verb loads only its own libraries, which keeps the start quick.
    named = [verb for verb in VERBS if verb in arguments[:1]]
    for verb in [] if arguments == ["--version"] else named or VERBS:
        module = importlib.import_module(f"asvgate.cli.{verb.replace('import', 'import_')}")
        purpose = module.command.__doc__.partition(". ")[0].rstrip(".") + "."
        application.command(verb, short_help=purpose)(with_asv_flags(verb, module.command))
    anything = {"ignore_unknown_options": True, "allow_extra_args": True}
    application.command("machine", hidden=True, context_settings=anything)(machine)
    return application


def execute(arguments: list[str], is_stopping: Callable[[], bool]) -> None:
    arguments = in_our_order(arguments)
    try:
        if arguments != ["--version"]:
            require_posix()
        with listening(ConsoleListener()):
            build_application(arguments)(arguments, prog_name="asvgate")
    except Exception as error:
        # A library that is interrupted may raise an error of its own.
        if not is_stopping():
            sys.exit(_reported(error))


def _reported(error: Exception) -> Exit:
    if isinstance(error, GateError | OSError):
        tell(f"asvgate: {error}", "red")
    else:
        tell(traceback.format_exc() + "asvgate: this is a bug in asvgate; nothing was judged.")
    # Python would exit 1, which here means a regression.
    return error.status if isinstance(error, GateError) else Exit.UNMEASURED
