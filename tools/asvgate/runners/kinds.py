"""Chooses the runner for a project's benchmarks, and the settings to give it."""

import re
from pathlib import Path
from typing import Any

from asvgate.model.errors import UsageError
from asvgate.model.options import MeasureOptions
from asvgate.model.settings import RunnerName
from asvgate.project.project import Project

_MODULES = {
    RunnerName.ASV: "asv_suite",
    RunnerName.PYTEST: "pytest_suite",
    RunnerName.CODSPEED: "codspeed_suite",
    RunnerName.PYPERF: "pyperf_suite",
    RunnerName.DO_BENCH: "do_bench_suite",
}
_QUICK = {"number": 1, "repeat": 1, "warmup_time": 0, "rounds": 1}
_KERNEL = re.compile(rb"(?m)^[ \t]*@(\w+\.)*(jit|kernel)\b")


def runner_for(project: Project) -> str:
    """Returns the name of the runner's module in this package."""
    return _MODULES[project.settings.runner]


def needs_the_tree(project: Project) -> bool:
    """Whether the suite may use files above its folder, as all kinds but asv's do."""
    return project.settings.runner is not RunnerName.ASV


def shares_a_process(project: Project) -> bool:
    """Whether the suite's own runner imports all of it, and runs every case in that process."""
    return project.settings.runner.is_pytest


def is_measured_code(project: Project, file: Path) -> bool:
    """Whether a file of the suite is itself under test, as a Triton script with kernels is."""
    is_source = project.settings.runner is RunnerName.DO_BENCH and file.suffix == ".py"
    return is_source and file.is_file() and bool(_KERNEL.search(file.read_bytes()))


def runner_settings(project: Project, options: MeasureOptions) -> dict[str, Any]:
    """Returns asv's benchmark attributes, or for other runners the settings of `SuiteFiles`."""
    if not needs_the_tree(project):
        return {**options.attributes, **(_QUICK if options.quick else {})}
    if ignored := sorted(options.attributes.keys() - {"timeout"}):
        raise UsageError(
            f"-a {ignored[0]} is an attribute of asv's benchmarks, which {project.settings.runner} "
            "would ignore. Put that tool's own options in `runner_args` of asvgate.toml."
        )
    suite, top = project.benchmark_dir, project.git.path
    roots = (top / project.config["repo_subdir"], top, project.folder.resolve(), suite)
    root = next(each for each in roots if suite.is_relative_to(each))
    return {
        "depth": len(suite.relative_to(root).parts),
        "files": project.settings.runner_files,
        "arguments": project.settings.runner_args,
    }
