"""asv.conf.json, and the repository that it names."""

import contextlib
import difflib
import importlib
from pathlib import Path
from typing import Any

import json5
from asv import util
from asv.config import Config
from asv.plugin_manager import plugin_manager
from asv.repo import get_repo

from asvgate.model.errors import CannotMeasure, UsageError
from asvgate.model.progress import say
from asvgate.project.asv_api.machine import without_registering
from asvgate.project.files import read_text
from asvgate.project.git import without_git_variables

MAX_BYTES = 1 << 20
_TYPES = {
    **dict.fromkeys(["project", "repo", "env_dir", "benchmark_dir", "results_dir"], str),
    **dict.fromkeys(["html_dir", "repo_subdir"], str),
    **dict.fromkeys(["branches", "pythons", "plugins", "include", "exclude"], list),
    "matrix": dict,
}


def read_config(path: Path) -> dict[str, Any]:
    """Read the file, and fill in asv's defaults for the keys that it leaves out."""
    try:
        keys = json5.loads(read_text(path, MAX_BYTES))
    except (OSError, ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise UsageError(
            f"Cannot read {path}: {str(cause).replace('<string>:', 'line ')}"
        ) from None
    if not isinstance(keys, dict) or keys.pop("version", None) != Config.api_version:
        raise UsageError(f'{path} is not an asv configuration: it lacks "version": 1.')
    for key, kind in _TYPES.items():
        if key in keys and not isinstance(keys[key], kind):
            raise UsageError(f'{path}: "{key}" must be a {kind.__name__}, not {keys[key]!r}.')
    # Plugins may have keys of their own, so an unknown one is no error.
    known = [*vars(Config()), "build_cache_size", "wheel_cache_size", "thin"]
    for key in keys.keys() - known:
        for near in difflib.get_close_matches(key, known, n=1, cutoff=0.85):
            say(f'{path}: asv ignores "{key}"; did you mean "{near}"?', "yellow")
    if (slip := _slip_in(keys)) is not None:
        raise UsageError(f"{path}: {slip}.")
    try:
        return dict(vars(Config.from_json(keys)))
    except util.UserError as error:
        raise UsageError(f"{path}: {error}") from None


def default_config() -> dict[str, Any]:
    return dict(vars(Config()))


def matrix_variables(config: dict[str, Any]) -> list[tuple[str, str]]:
    """Every value that the matrix gives an environment variable, with the variable's name."""
    tables = [
        rule.get(key)
        for rule in (config["matrix"], *config["include"])
        for key in ("env", "env_nobuild")
    ]
    return [
        (name, str(value))
        for table in tables
        if isinstance(table, dict)
        for name, values in table.items()
        for value in _leaves(values)
    ]


def _slip_in(keys: dict[str, Any]) -> str | None:
    """Describe the first nested value of a wrong type. asv would fail on it much later."""
    for key in ("install_timeout", "default_benchmark_timeout"):
        if not isinstance(keys.get(key, 0), int | float):
            return f'"{key}" must be a number of seconds, not {keys[key]!r}'
    for key in ("include", "exclude"):
        if not all(isinstance(rule, dict) for rule in keys.get(key, [])):
            return f'"{key}" must be a list of tables'
    matrix = keys.get("matrix", {})
    if not all(isinstance(matrix.get(key, {}), dict) for key in ("req", "env", "env_nobuild")):
        return '"req", "env" and "env_nobuild" in "matrix" must be tables'
    for key in ("pythons", "matrix", "include", "branches", "plugins"):
        if numbers := [each for each in _leaves(keys.get(key)) if isinstance(each, int | float)]:
            return f'write {numbers[0]} in "{key}" in quotes'
    return None


def _leaves(value: Any) -> list[Any]:
    items = value.values() if isinstance(value, dict) else value
    return (
        [leaf for item in items for leaf in _leaves(item)]
        if isinstance(value, dict | list)
        else [value]
    )


def as_asv_config(keys: dict[str, Any]) -> Any:
    """Build asv's Config and load its plugins. Call this from the configuration's folder."""
    # asv looks for a local plugin in the working folder, which may have changed.
    importlib.invalidate_caches()
    for plugin in keys["plugins"]:
        try:
            with without_registering():
                plugin_manager.import_plugin(plugin)
        except (ImportError, util.UserError) as error:
            raise UsageError(f"The asv plugin {plugin} does not load: {error}") from None
    return Config.from_json(dict(keys))


def locate_repository(keys: dict[str, Any], folder: Path) -> Path:
    """Return the repository's path. For a remote `repo`, fetch asv's mirror and return that."""
    with contextlib.chdir(folder), without_git_variables():
        try:
            repository = get_repo(Config.from_json(dict(keys)))
            if repository.dvcs != "git":
                raise UsageError(f"asvgate needs a git repository, not {repository.dvcs}.")
            repository.pull()
        except util.UserError as error:
            raise UsageError(f"{keys['repo']} is not a git repository. asv says: {error}") from None
        except util.ProcessError as error:
            raise CannotMeasure(f"Cannot fetch {keys['repo']}: {error.stderr.strip()}") from None
    return Path(repository._path)
