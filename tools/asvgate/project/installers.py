"""Translates a pip command into a uv command, where uv would do the same work faster.

pip's settings are translated too. uv does not read them, and would otherwise take a package from
the public index that the user's own index was meant to supply.
"""

import ast
import functools
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

UV = (sys.executable, "-P", "-m", "uv")
_AS_VARIABLES = {
    "index-url": ("UV_DEFAULT_INDEX", " "),
    "extra-index-url": ("UV_EXTRA_INDEX_URL", " "),
    "find-links": ("UV_FIND_LINKS", ","),
    "constraint": ("UV_CONSTRAINT", " "),
    "build-constraint": ("UV_BUILD_CONSTRAINT", " "),
    "trusted-host": ("UV_INSECURE_HOST", " "),
}
_WITHOUT_EFFECT = {
    *("break-system-packages", "cache-dir", "compile", "default-timeout", "no-cache-dir"),
    *("disable-pip-version-check", "no-color", "no-compile", "no-input", "no-warn-script-location"),
    *("no-python-version-warning", "progress-bar", "quiet", "require-virtualenv", "retries"),
    *("config-file", "root-user-action", "timeout", "user", "verbose"),
}
"""The pip settings that do not affect which files get installed."""
_FALSE = ("0", "false", "no", "off", "n", "f")


class UvCall(NamedTuple):
    command: list[str]
    variables: dict[str, str]


def with_uv(pip: Sequence[str], python: str, variables: Mapping[str, str]) -> UvCall | None:
    """Translate `pip install` or `pip wheel --no-deps`. Return None if only pip can do it."""
    verb, *rest = pip
    if verb == "install":
        # Compile bytecode, as pip does. Do not cache a commit's own wheel: no later run needs it.
        command = ["pip", "install", "--compile-bytecode", *["--no-cache"] * ("--no-deps" in rest)]
    elif verb == "wheel" and "--no-deps" in rest:
        command = ["build", "--wheel"]
        renamed = dict.fromkeys(("-w", "--wheel-dir"), "--out-dir")
        rest = [renamed.get(word, word) for word in rest if word != "--no-deps"]
    else:
        return None
    given = {"UV_NO_CONFIG": "1", "UV_NO_PROGRESS": "1", "UV_INDEX_STRATEGY": "unsafe-best-match"}
    for name, value in _pip_settings(tuple(sorted(_read_by_pip(variables).items()))).items():
        if name in _AS_VARIABLES:
            variable, separator = _AS_VARIABLES[name]
            given[variable] = separator.join(value.split())
        elif name == "cert":
            given["SSL_CERT_FILE"] = value
        elif name == "no-index":
            command += ["--no-index"] * (value.lower() not in _FALSE)
        elif name not in _WITHOUT_EFFECT:
            return None
    return UvCall(
        [*UV, *command, "--no-sources", f"--python={python}", *rest], {**variables, **given}
    )


def _read_by_pip(variables: Mapping[str, str]) -> dict[str, str]:
    return {k: v for k, v in variables.items() if k.startswith(("PIP_", "XDG_", "HOME", "LD_"))}


@functools.cache
def _pip_settings(variables: tuple[tuple[str, str], ...]) -> dict[str, str]:
    asked = [sys.executable, "-P", "-m", "pip", "config", "list"]
    done = subprocess.run(asked, env=dict(variables), capture_output=True, text=True)
    if done.returncode:
        return {"unreadable": ""}
    lines = [line.partition("=") for line in done.stdout.splitlines()]
    return {
        key.removeprefix(section): value
        for section in ("global.", "install.", "wheel.", ":env:.")  # Later sections win.
        for key, _, quoted in lines
        if key.startswith(section) and (value := ast.literal_eval(quoted))
    }
