"""Makes a thin environment and puts a commit in it. Nothing is built: packages are copied."""

import py_compile
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.requirements import Requirement

from asvgate.model.errors import UsageError
from asvgate.project.compiler_caches import clear_caches
from asvgate.project.git import Git
from asvgate.project.pins import pins_at
from asvgate.project.thin import boot, probe
from asvgate.project.thin.overlay import BuildError, overlays


@dataclass(frozen=True)
class Recipe:
    """The `thin` table of asv.conf.json. Paths are relative to the repository's root."""

    packages: tuple[str, ...] = ()
    pins: str | None = None
    must_import: str | None = None
    """A distribution that has to import for the build to count."""

    @classmethod
    def from_config(cls, table: Any) -> "Recipe":
        if isinstance(table, dict) and table.keys() <= {"packages", "pins", "must_import"}:
            packages, rest = (
                table.get("packages"),
                {k: table[k] for k in table.keys() - {"packages"}},
            )
            if isinstance(packages, list) and all(
                type(v) is str for v in (*packages, *rest.values())
            ):
                return cls(tuple(str(PurePosixPath(path)) for path in packages), **rest)
        raise UsageError(
            'A thin environment needs "thin": {"packages": ["src/NAME"]} in asv.conf.json, '
            f'with "pins": "FILE" if it tracks pins. It has {table!r}.'
        )


def create(root: Path) -> None:
    venv.EnvBuilder(with_pip=False, symlinks=True).create(root)


def site_packages(root: Path) -> Path:
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(root)}))


def borrow_outer(home: Path, own: Sequence[str], between: Sequence[Path] = ()) -> None:
    """Make the outer Python's packages importable after those of `home`, except the `own` ones."""
    py_compile.compile(str(shutil.copyfile(boot.__file__, home / "_asvgate_thin.py")))
    # An image may give all files one date, so an upgrade must not find the earlier bytecode.
    releases = sorted(path.name for each in _outer_sites() for path in Path(each).glob("*-info"))
    bytecode = home.parent / "__pycache__" / f"{zlib.crc32(ascii(releases).encode()):08x}"
    arguments = (str(home), list(own), sys.prefix, _outer_sites(), str(bytecode))
    lines = [
        *(f"import site; site.addsitedir({str(each)!a})" for each in between),
        f"import _asvgate_thin; _asvgate_thin.activate{arguments!a}",
    ]
    (home / "_asvgate_thin.pth").write_text("\n".join(lines) + "\n", encoding="ascii")


def outer_fingerprint() -> list[str]:
    """Return a value that changes when the outer Python does, or gains or loses a package."""
    return [sys.version, *(f"{each} {Path(each).stat().st_mtime_ns}" for each in _outer_sites())]


def install(
    root: Path, recipe: Recipe, git: Git, commit: str, extra: Mapping[str, Requirement], store: Path
) -> None:
    """Replace the environment's packages with the commit's. Raises BuildError."""
    home = site_packages(root)
    clear_caches(root)
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True)
    for package in recipe.packages:
        git.export(commit, package, home / PurePosixPath(package).name)
    for source in home.rglob("*.py"):
        try:
            py_compile.compile(str(source), doraise=True)
        except py_compile.PyCompileError as error:
            raise BuildError(error.msg.strip()) from None
    try:
        pins = pins_at(git, commit, recipe.pins)
    except ValueError as error:
        raise BuildError(f"{recipe.pins}: {error}") from None
    names = [PurePosixPath(package).stem for package in recipe.packages]
    borrow_outer(home, names, overlays({**extra, **pins}, store))
    if recipe.must_import:
        command = [str(root / "bin" / "python"), "-P", probe.__file__, recipe.must_import]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode:
            printed = done.stderr.decode(errors="replace").strip()
            raise BuildError(f"{printed}\n{recipe.must_import} does not import.")


def _outer_sites() -> list[str]:
    user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    runner = str(metadata.distribution("asv-runner").locate_file(""))
    folders = dict.fromkeys([*user, *site.getsitepackages(), runner])
    return [folder for folder in folders if Path(folder).is_dir()]
