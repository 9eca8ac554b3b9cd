"""Writes docs/reference.md from the command line's own help."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer.main

from asvgate.cli.application import build_application

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
_OPENING = """\
# Commands

This page has the same text as `asvgate COMMAND --help`, and is written by
`python scripts/command_reference.py`. The [glossary](glossary.md) explains the terms, and
[settings](settings.md) describes the configuration and the reports."""
_SHARED = "## Shared options\n\nEach command above lists those of these options that it takes."


def render() -> str:
    group: Any = typer.main.get_command(build_application([]))
    verbs = {name: verb for name, verb in group.commands.items() if not verb.hidden}
    uses = Counter(item for verb in verbs.values() for item in _options(verb).values())
    shared = sorted((item for item in uses if uses[item] > 1), key=lambda item: item.split("`")[1])
    index = [f"| [`{name}`](#{name}) | {verb.short_help} |" for name, verb in verbs.items()]
    parts = [_OPENING, *_paragraphs(group.help)]
    parts.append("\n".join(["| command | what it does |", "|---|---|", *index]))
    for name, verb in verbs.items():
        parts += _section(name, verb, shared)
    return "\n\n".join([*parts, _SHARED, "\n".join(shared)]) + "\n"


def _section(name: str, verb: Any, shared: list[str]) -> Iterator[str]:
    arguments = [each for each in verb.params if each.param_type_name == "argument"]
    options = _options(verb)
    yield f"## {name}"
    yield from _paragraphs(verb.help)
    yield f"Usage: `{' '.join(['asvgate', name, '[OPTIONS]', *map(_argument, arguments)])}`"
    own = [_item(each.metavar.strip("[]"), each) for each in arguments]
    if own := own + [item for item in options.values() if item not in shared]:
        yield "\n".join(own)
    flags = ", ".join(f"`{flag}`" for flag, item in options.items() if item in shared)
    yield _wrapped(f"[Shared options](#shared-options): {flags}.")


def _paragraphs(help_text: str) -> Iterator[str]:
    for paragraph in help_text.split("\n\n"):
        if paragraph.startswith("\b\n"):
            yield f"```sh\n{textwrap.dedent(paragraph[2:])}\n```"
        else:
            yield _wrapped(paragraph)


def _argument(argument: Any) -> str:
    name: str = argument.metavar.strip("[]")
    return name if argument.required else f"[{name}]"


def _options(verb: Any) -> dict[str, str]:
    """Each option's entry in the list, by its flag."""
    found = {}
    for each in verb.params:
        if each.param_type_name == "option" and not each.hidden:
            value = "" if each.is_flag else f" {each.metavar or each.name.upper()}"
            found[each.opts[0]] = _item(", ".join([*each.opts, *each.secondary_opts]) + value, each)
    return found


def _item(spelling: str, parameter: Any) -> str:
    has_default = parameter.default and not isinstance(parameter.default, bool)
    default = f" Default: {parameter.default}." if has_default else ""
    required = " Required." if parameter.required and parameter.param_type_name == "option" else ""
    return _wrapped(f"- `{spelling}`: {parameter.help}{default}{required}", indent="  ")


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 120, subsequent_indent=indent, break_on_hyphens=False)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
