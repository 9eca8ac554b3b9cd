"""An asv project: its configuration, its settings and its repository."""

import os
import re
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from asvgate.model.errors import UsageError
from asvgate.model.masking import Masker
from asvgate.model.settings import Settings
from asvgate.project import pins
from asvgate.project.asv_api.config import locate_repository, matrix_variables, read_config
from asvgate.project.git import Git
from asvgate.project.releases.timeline import ensure_timeline
from asvgate.project.settings_file import FILE_NAME, load_settings
from asvgate.project.survey.declarations import is_built

_CONFIG_NAMES = ("asv.conf.json", "asv.conf.jsonc")
_CONFIG_FOLDER = re.compile(r"bench|asv|perf")
ENV_DIR_VARIABLE = "ASVGATE_ENV_DIR"


@dataclass(frozen=True)
class Project:
    config_path: Path
    config: dict[str, Any]
    """asv.conf.json, with asv's defaults filled in. Its paths are relative to `folder`."""
    settings: Settings

    @classmethod
    def load(
        cls,
        config: Path | None = None,
        threshold: float | None = None,
        keys: dict[str, Any] | None = None,
    ) -> "Project":
        """Load the project. If `keys` is given, it is used instead of reading the `config` file."""
        path = config or find_config()
        if path is None:
            raise UsageError(
                f"There is no asv.conf.json in {Path.cwd()} or above it, nor in a folder such as "
                "benchmarks/. Name one with --config, or write one with `asvgate init`."
            )
        path = path.absolute()
        keys = dict(keys or read_config(path))
        if env_dir := os.environ.get(ENV_DIR_VARIABLE):
            keys["env_dir"] = str(Path(env_dir).absolute())
        return cls(path, keys, settings_in(path.parent, threshold, keys))

    @property
    def folder(self) -> Path:
        return self.config_path.parent

    @property
    def settings_path(self) -> Path:
        return self.folder / FILE_NAME

    @property
    def benchmark_dir(self) -> Path:
        return self._path("benchmark_dir")

    @property
    def results_dir(self) -> Path:
        return self._path("results_dir")

    @property
    def html_dir(self) -> Path:
        return self._path("html_dir")

    @property
    def env_dir(self) -> Path:
        return self._path("env_dir")

    @property
    def cache_dir(self) -> Path:
        return self.env_dir / "asvgate-cache"

    @cached_property
    def git(self) -> Git:
        """The measured repository.

        The first use fetches the mirror of a remote `repo`, or generates a release history.
        """
        ensure_timeline(self.folder)
        return Git(locate_repository(self.config, self.folder).resolve())

    @property
    def masker(self) -> Masker:
        """The masker for everything that the project's builds and benchmarks print."""
        programs = Path(sysconfig.get_path("stdlib")), Path(__file__).parents[2]
        roots = [self.git.path, self.env_dir, *programs]
        roots += [] if self.in_repository(self.folder) else [self.folder]
        return Masker([*os.environ.items(), *matrix_variables(self.config)], roots)

    @property
    def branch(self) -> str:
        """The first configured branch. If there is none, `main`, `master` or else `HEAD`."""
        configured = self.config["branches"][0]
        usual = (name for name in ("main", "master") if self.git.find(name))
        return str(configured or next(usual, "HEAD"))

    def in_repository(self, path: Path) -> str | None:
        """The path as git names it, or None if it lies outside the repository."""
        path = path.resolve()
        inside = path.is_relative_to(self.git.path)
        return path.relative_to(self.git.path).as_posix() if inside else None

    def config_at(self, commit: str) -> dict[str, Any]:
        """The keys that a commit writes in asv.conf.json, if that is in the repository."""
        return pins.config_at(self.git, commit, self.in_repository(self.config_path))

    def moved_pins(self, first: str, second: str) -> set[str]:
        """The distributions whose tracked pin, or place in the matrix, differs between commits."""
        moved = pins.moved_pins(self.git, self.config, first, second)
        path = self.in_repository(self.config_path)
        if path and self.git.read(first, path) != self.git.read(second, path):
            moved |= pins.moved_in_matrix(self.config_at(first), self.config_at(second))
        return moved

    def _path(self, key: str) -> Path:
        return (self.folder / str(self.config[key])).resolve()


def find_config() -> Path | None:
    """Search upward as far as the repository's root, and then in folders such as benchmarks/."""
    upward = [Path.cwd(), *Path.cwd().parents]
    depth = next((n for n, folder in enumerate(upward, 1) if (folder / ".git").exists()), None)
    folders = chain(upward[:depth], *map(_folders_for_benchmarks, upward[: depth or 1]))
    paths = (folder / name for folder in folders for name in _CONFIG_NAMES)
    return next((path for path in paths if path.is_file()), None)


def _folders_for_benchmarks(home: Path) -> Iterator[Path]:
    """Such as `bench/` and `tools/perf/`, but none that belongs to another project."""
    for pattern in ("benchmarks", "[!.]*", "[!.]*/[!.]*"):
        found = (path.parent for path in home.glob(f"{pattern}/asv.conf.json*"))
        for folder in sorted(found):
            is_named = _CONFIG_FOLDER.search(str(folder.relative_to(home)).lower())
            if is_named and (folder.parent == home or not is_built(folder.parent)):
                yield folder


def settings_in(
    folder: Path, threshold: float | None = None, config: dict[str, Any] | None = None
) -> Settings:
    """Load asvgate.toml. `threshold`, from the command line, replaces its default and asv's.

    A `[[rule]]` with a threshold of its own still applies.
    """
    settings = load_settings(folder / FILE_NAME, config)
    try:
        return settings.overridden(threshold, None)
    except ValueError as error:
        raise UsageError(f"--{error}") from None
