"""Builds the explorer in a process of its own, while our pages are drawn."""

import contextlib
import gc
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from asvgate.model.errors import CannotMeasure, GateError
from asvgate.output.site.addresses import commit_url, web_address
from asvgate.output.site.explorer.lineage import trace_lineage
from asvgate.output.site.explorer.staging import stage
from asvgate.project.asv_api.publish import publish_explorer
from asvgate.project.git import Git
from asvgate.project.project import Project

_LAST_LINES = 12
_SCRIPT = "visit.js"


@contextlib.contextmanager
def building_explorer(
    project: Project, git: Git | None, target: Path, scratch: Path
) -> Iterator[None]:
    """The explorer is in `target` when the block ends."""
    configured = [name for name in project.config["branches"] if name]
    job = {
        "repository": git and str(git.path),
        "branches": list(dict.fromkeys([project.branch, *configured] if git else ["by date"])),
        "source": str(project.results_dir),
        "config": {
            **project.config,
            "results_dir": str(scratch),
            "html_dir": str(target),
            "project_url": web_address(project.config["project_url"]) or "../index.html",
            "show_commit_url": commit_url(project, git) or "../search.html?commit=",
        },
    }
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=log,
            process_group=0,
        ) as builder,
    ):
        try:
            assert builder.stdin is not None
            builder.stdin.write(json.dumps(job).encode() + b"\n")
            builder.stdin.flush()
            yield
            builder.wait()
        finally:
            if builder.poll() is None:
                os.killpg(builder.pid, signal.SIGKILL)  # asv has a pool of its own.
        if builder.returncode:
            log.seek(0)
            lines = log.read().decode(errors="replace").splitlines()[-_LAST_LINES:]
            cause = "\n".join(lines) or f"it ended with status {builder.returncode}"
            raise CannotMeasure(f"asv's explorer could not be built: {cause}")


def _build(job: dict[str, Any]) -> None:
    config = job["config"]
    measured = stage(Path(job["source"]), Path(config["results_dir"]))
    git = Git(Path(job["repository"])) if job["repository"] else None
    names = [name for name in config["regressions_first_commits"].values() if name]
    lineage = trace_lineage(git, job["branches"], names, measured)
    publish_explorer(config, lineage)
    _add_script(Path(config["html_dir"]))


def _add_script(explorer: Path) -> None:
    """Load visit.js ahead of asv's own scripts, which are not altered."""
    shutil.copyfile(Path(__file__).with_name(_SCRIPT), explorer / _SCRIPT)
    page = explorer / "index.html"
    tag = f'</title>\n    <script src="{_SCRIPT}"></script>'
    page.write_text(page.read_text("utf-8").replace("</title>", tag, 1), "utf-8")


def _end_with_parent(lifeline: int) -> None:
    """Exit when the parent does. Otherwise this would write on into the next publish's draft."""
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    # asv keeps every value that it reads, so frequent collections cost time and free little.
    gc.set_threshold(200_000)
    request = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_parent, args=(os.dup(0),), daemon=True).start()
    try:
        _build(request)
    except (GateError, OSError) as error:
        sys.exit(str(error))
