"""Small C extensions for the paths where the interpreter is the cost, built on first use.

Each only speeds up what Python code beside it does too. They get the driver's functions as
addresses, so building needs a C compiler and Python's headers but no CUDA toolkit.
"""

import functools
import hashlib
import importlib.util
import os
import shlex
import subprocess
import sysconfig
import tempfile
import warnings
from pathlib import Path
from types import ModuleType

from ..errors import PerformanceWarning

_SOURCES = Path(__file__).parent
_FLAGS = ("-O2", "-shared", "-fPIC", "-pthread")


@functools.cache
def load(name: str) -> ModuleType | None:
    """The extension in `name`.c, or None if it is turned off or cannot be built."""
    if os.environ.get("CUDAOPS_NATIVE") == "0":
        return None
    try:
        spec = importlib.util.spec_from_file_location(name, _built(name))
        assert spec is not None
        return importlib.util.module_from_spec(spec)
    except (OSError, ImportError, RuntimeError) as error:
        warnings.warn(
            f"cudaops could not build {name}.c and takes a slower path. Install a C compiler and "
            f"Python's headers, or set CUDAOPS_NATIVE=0. The cause: {error}",
            PerformanceWarning,
            stacklevel=2,
        )
        return None


def _built(name: str) -> Path:
    source = _SOURCES / f"{name}.c"
    digest = hashlib.sha256(repr(_FLAGS).encode())
    for path in (source, *sorted(_SOURCES.glob("*.h"))):
        digest.update(path.read_bytes())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "cudaops")
    library = cache / f"{name}-{digest.hexdigest()[:16]}{sysconfig.get_config_var('EXT_SUFFIX')}"
    if not library.exists():
        cache.mkdir(parents=True, exist_ok=True)
        # Renamed into place, so that a process beside this one never loads half a file.
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            _compile(source, output := Path(scratch, library.name))
            output.replace(library)
    return library


def _compile(source: Path, output: Path) -> None:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    headers = f"-I{sysconfig.get_config_var('INCLUDEPY')}"
    command = [*compiler, *_FLAGS, headers, str(source), "-o", str(output)]
    built = subprocess.run(command, text=True, capture_output=True)
    if built.returncode:
        raise RuntimeError(f"{shlex.join(command)} failed:\n{built.stderr}")
