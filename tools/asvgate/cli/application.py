"""Finds the verb, runs it, and turns every error into a message and an exit status."""

import importlib
import inspect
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

# Each verb is the function `command` in the module of that name. Its docstring is its help.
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
    """Find out whether a change makes a Python project slower, and why.

        asvgate init            # once, in the project's git repository
        asvgate compare main    # is this branch slower than main?

    `run`, `check` and `publish` keep a history of the project's speed. `asvgate COMMAND --help`
    describes a command.

    Exit status: 0 if it passes, 1 if something is slower, 2 for wrong usage or configuration, and
    3 if something could not be measured or is too noisy to judge.
    """
    if show_version:
        print(f"asvgate {version('asvgate')}")
        raise typer.Exit


def _help(command: Callable[..., None]) -> str:
    """Its docstring. An indented paragraph is an example, which `\\b` keeps from being wrapped."""
    return inspect.cleandoc(command.__doc__ or "").replace("\n\n    ", "\n\n\b\n    ")


def build_application(arguments: list[str]) -> typer.Typer:
    application = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    application.callback(invoke_without_command=True, help=_help(_options))(_options)
    # Import only the verb that was named, so that the command starts quickly.
    named = [verb for verb in VERBS if verb in arguments[:1]]
    for verb in [] if arguments == ["--version"] else named or VERBS:
        module = importlib.import_module(f"asvgate.cli.{verb.replace('import', 'import_')}")
        text = _help(module.command)
        register = application.command(verb, help=text, short_help=text.partition("\n")[0])
        register(with_asv_flags(verb, module.command))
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
    # An uncaught exception would exit 1, which here means that something is slower.
    return error.status if isinstance(error, GateError) else Exit.UNMEASURED
