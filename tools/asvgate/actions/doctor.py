"""What this machine and this checkout can measure, what is wrong, and what to do about it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from asvgate.actions.request import Location, Texts, repeated_options, selection_of, texts
from asvgate.measure.machine.gpu import mps_share
from asvgate.measure.machine.identity import (
    PIN_VARIABLE,
    Hardware,
    model_is_required,
    require_model,
)
from asvgate.measure.scheduler import Scheduler
from asvgate.measure.session import open_session
from asvgate.model.cases import Selection, cases_of
from asvgate.model.errors import Exit, GateError, UsageError
from asvgate.model.machines import is_slice
from asvgate.model.numbers import count
from asvgate.model.progress import say
from asvgate.model.results import Problem
from asvgate.output.commands import command_line
from asvgate.output.report import Report, Row, Severity
from asvgate.output.results import Result
from asvgate.project.asv_api.environments import list_environments
from asvgate.project.backends import require_backends, stand_in_notice, usable_type
from asvgate.project.project import Project
from asvgate.runners.kinds import needs_the_tree
from asvgate.store.folder import read_folder

_STATUSES = {Severity.PASS: "ok", Severity.WARNING: "warning", Severity.ERROR: "problem"}
_GPU_WORDS = re.compile(rb"""(import |from |[."'])(cuda|cupy|cudf|cuml|pycuda|triton|warp)\b""")


def doctor(
    *,
    build: bool = False,
    cases: bool = False,
    config: Location | None = None,
    bench: Texts = None,
    environments: Texts = None,
) -> Result:
    """Say what this machine and checkout can measure, without changing or fetching anything.

    `build` also builds HEAD and lists its cases; `cases` does that and runs each one once.
    """
    path = Path(config) if config else None
    return Result.of(examine(path, selection_of(bench), cases, build or cases, texts(environments)))


def examine(
    config: Path | None,
    selection: Selection,
    try_cases: bool,
    build: bool,
    specs: Sequence[str] = (),
) -> Report:
    hardware = Hardware.detect()
    conditions = ", ".join(f"{key} {value}" for key, value in hardware.conditions().items())
    rows = [_row("machine", Severity.PASS, f"results go under {hardware.name}; {conditions}")]
    rows += _gpu(hardware)
    statuses: list[Exit] = []
    again = repeated_options(config, environments=specs)

    def attempt(name: str, look: Callable[[], Iterator[Row]]) -> bool:
        try:
            rows.extend(look())
        except GateError as error:
            first, _, rest = str(error).partition("\n")
            rows.append(Row(name, "problem", Severity.ERROR, note=first, output=rest))
            statuses.append(error.status)
        return not statuses

    if attempt("configuration", lambda: _configuration(Project.load(config))):
        project = Project.load(config)
        attempt("results", lambda: _results(project, again))
        attempt("pin", lambda: _required_model(hardware, project))
        attempt("repository", lambda: _repository(project, build, again))
        attempt("environment", lambda: _environment(project, specs))
        if attempt("suite", lambda: _files(project, hardware, build, again)) and build:
            say(f"Building HEAD, with its requirements, in {project.env_dir}")
            attempt("suite", lambda: _suite(project, selection, try_cases, specs, again))
    tally = Counter(row.level for row in rows)
    status = min(statuses, default=Exit.of(regressed=False, unmeasured=tally[Severity.ERROR] > 0))
    opening = (
        "Ready to measure" if status is Exit.PASSED else count(tally[Severity.ERROR], "problem")
    )
    headline = f"{opening} on {hardware.name}, with {count(tally[Severity.WARNING], 'warning')}."
    checks = [{"name": row.name, "status": row.status, "note": row.note} for row in rows]
    data = {"machine": hardware.name, "conditions": hardware.conditions(), "checks": checks}
    return Report("doctor", headline, status, tuple(rows), data=data)


def _row(name: str, level: Severity, note: str, command: str = "") -> Row:
    return Row(name, _STATUSES[level], level, note=note, command=command)


def _gpu(hardware: Hardware) -> Iterator[Row]:
    if (gpu := hardware.gpu) is None:
        return
    if is_slice(gpu.model):
        note = (
            "it is a slice of a card: its results are kept apart, and load on the other "
            "slices cannot be detected"
        )
        yield _row("gpu", Severity.WARNING, note, "nvidia-smi -L")
    if share := mps_share():
        note = f"CUDA's multi-process service is on, with a share of {share}, and changes timings"
        yield _row("gpu", Severity.WARNING, note)
    if causes := gpu.throttles():
        yield _row(
            "gpu", Severity.WARNING, f"it is throttled ({', '.join(causes)})", "nvidia-smi -q"
        )
    elif others := gpu.process_count():
        yield _row("gpu", Severity.WARNING, f"{others} other processes hold it", "nvidia-smi")
    elif gpu.is_busy():
        yield _row("gpu", Severity.WARNING, "a process that NVML does not list is using it")
    elif causes is None:
        note = "NVML does not tell whether it is throttled, so throttling cannot be detected"
        yield _row("gpu", Severity.WARNING, note, "nvidia-smi -q -d PERFORMANCE")
    elif gpu.is_exclusive():
        yield _row(
            "gpu",
            Severity.WARNING,
            "it is in exclusive mode, so the sides run one after the other, which is noisier",
        )
    else:
        yield _row("gpu", Severity.PASS, f"{gpu.model}, idle")


def _configuration(project: Project) -> Iterator[Row]:
    settings = project.settings
    judged = f"threshold {settings.threshold:.1%}, {count(len(settings.rule), 'rule')}"
    yield _row("configuration", Severity.PASS, f"{project.config_path}; {judged}")
    for plugin in project.config["plugins"]:
        if "." in plugin and not plugin.startswith("."):
            yield _row("plugins", Severity.WARNING, f'asv ignores "{plugin}": write ".{plugin}"')


def _required_model(hardware: Hardware, project: Project) -> Iterator[Row]:
    pinned = project.settings.pinned
    require_model(hardware, pinned)
    if pinned:
        state = "on" if model_is_required() else f"off; {PIN_VARIABLE}=1 switches it on"
        yield _row("pin", Severity.PASS, f"{pinned}, {state}")


def _environment(project: Project, specs: Sequence[str]) -> Iterator[Row]:
    kind = usable_type(project.config, project.folder)
    require_backends(project.config, project.folder, specs)
    if not specs and (notice := stand_in_notice(project.config, project.folder)):
        yield _row("environment", Severity.WARNING, notice)
    # Listing the environments would load the plugins, which may write files or block.
    found = [] if project.config["plugins"] else list_environments(project, specs)
    yield _row("environment", Severity.PASS, ", ".join(each.name for each in found) or kind)


def _files(
    project: Project, hardware: Hardware, build: bool, again: Sequence[str]
) -> Iterator[Row]:
    folder = project.benchmark_dir
    sources = [path for path in folder.rglob("*.py") if not path.is_relative_to(project.env_dir)]
    if not sources:
        raise UsageError(f'{folder} holds no Python file. Set "benchmark_dir" in asv.conf.json.')
    if not (needs_the_tree(project) or (folder / "__init__.py").is_file()):
        raise UsageError(f"{folder} lacks __init__.py, or asvgate.toml lacks the suite's `runner`.")
    if hardware.gpu is None and any(_GPU_WORDS.search(path.read_bytes()) for path in sources):
        yield _row("gpu", Severity.WARNING, "NVML sees none, so cases that need CUDA cannot run")
    if not build:
        note = f"{count(len(sources), 'file')} in {folder}; nothing was built or imported"
        yield _row("suite", Severity.PASS, note, command_line("doctor", "--build", *again))


def _repository(project: Project, build: bool, again: Sequence[str]) -> Iterator[Row]:
    if not build and not (project.folder / project.config["repo"]).is_dir():
        note = f"{project.config['repo']} is not a folder here, and was not fetched"
        yield _row("repository", Severity.WARNING, note, command_line("doctor", "--build", *again))
        return
    git, branch = project.git, project.branch
    if git.is_shallow:
        note = "the clone is shallow, so older commits can be neither measured nor judged"
        yield _row("repository", Severity.WARNING, note, "git fetch --unshallow")
    tip = git.resolve(branch)
    if git.find(f"refs/heads/{branch}") is None and branch != "HEAD":
        note = f"there is no local {branch}; asvgate uses origin's, but plain asv fails"
        yield _row("branch", Severity.WARNING, note, f"git branch {branch} {tip[:12]}")
    yield _row("repository", Severity.PASS, f"{branch} is at {tip[:8]}")


def _results(project: Project, again: Sequence[str]) -> Iterator[Row]:
    files: Counter[str] = Counter()
    run = command_line("run", *again)
    for item in read_folder(project.results_dir):
        if isinstance(item, Problem):
            yield _row("results", Severity.ERROR, f"{item.path}: {item.reason}", run)
        else:
            files[item.machine] += 1
    found = ", ".join(f"{count(number, 'file')} from {name}" for name, number in files.items())
    yield _row("results", Severity.PASS, found or "none yet", "" if found else run)


def _suite(
    project: Project,
    selection: Selection,
    try_cases: bool,
    specs: Sequence[str],
    again: Sequence[str],
) -> Iterator[Row]:
    commit = project.git.resolve("HEAD")
    with open_session(project, specs) as session:
        for environment in session.environments:
            builds = session.build(environment, [commit])
            if (error := builds[0].error) is not None:
                yield Row(
                    environment.name,
                    "problem",
                    Severity.ERROR,
                    note="HEAD does not build",
                    output=error,
                )
                continue
            cases = selection.among(cases_of(session.discover(builds[0])))
            versions = ", ".join(" ".join(each) for each in builds[0].versions.items())
            found = f"HEAD builds and has {count(len(cases), 'case')}; {versions}"
            yield _row(
                environment.name,
                Severity.PASS,
                found,
                "" if try_cases else command_line("doctor", "--cases", *again),
            )
            if not try_cases:
                continue
            evidence = Scheduler(session, builds).measure(cases, 1)
            failures = Counter(each.failures[0] for each in evidence.values() if each.failures)
            running = len(cases) - failures.total()
            yield _row(
                "cases",
                Severity.PASS if running else Severity.ERROR,
                f"{running} of {len(cases)} run",
            )
            for failure, number in failures.most_common():
                example = next(c.name for c, e in evidence.items() if e.failures.get(0) == failure)
                level, verb = (
                    (Severity.WARNING, "skipped") if failure.skipped else (Severity.ERROR, "failed")
                )
                note = f"{count(number, 'case')} {verb}, such as {example}: {failure.reason}"
                yield Row("cases", _STATUSES[level], level, note=note, output=failure.output)
