"""What this machine and this checkout can measure, what is wrong, and what to do about it."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from asvgate.cases import Selection, cases_of
from asvgate.errors import Exit, GateError
from asvgate.lab import open_lab
from asvgate.machine.identity import PIN_VARIABLE, Hardware, pin_is_on, require_pinned
from asvgate.project import Project
from asvgate.reports.model import Level, Report, Row
from asvgate.reports.numbers import count
from asvgate.results.documents import Problem
from asvgate.results.folder import read_folder
from asvgate.sampling.scheduler import Scheduler

_STATUSES = {Level.PASS: "ok", Level.WARNING: "warning", Level.ERROR: "problem"}


def examine(config: Path | None, selection: Selection, try_cases: bool) -> Report:
    hardware = Hardware.detect()
    rows, statuses = list(_machine(hardware)), []

    def attempt(name: str, look: Callable[[], Iterator[Row]]) -> bool:
        try:
            rows.extend(look())
        except GateError as error:
            first, _, rest = str(error).partition("\n")
            rows.append(Row(name, "problem", Level.ERROR, note=first, output=rest))
            statuses.append(error.status)
        return not statuses

    if attempt("configuration", lambda: _configuration(Project.load(config))):
        project = Project.load(config)
        attempt("results", lambda: _results(project))
        attempt("pin", lambda: _pin(hardware, project))
        if attempt("repository", lambda: _repository(project)):
            attempt("suite", lambda: _suite(project, selection, try_cases))
    tally = Counter(row.level for row in rows)
    status = min(statuses, default=Exit.of(regressed=False, unmeasured=tally[Level.ERROR] > 0))
    opening = "Ready to measure" if status is Exit.PASSED else count(tally[Level.ERROR], "problem")
    headline = f"{opening} on {hardware.name}, with {count(tally[Level.WARNING], 'warning')}."
    checks = [{"name": row.name, "status": row.status, "note": row.note} for row in rows]
    data = {"machine": hardware.name, "conditions": hardware.conditions(), "checks": checks}
    return Report("doctor", headline, status, tuple(rows), data=data)


def _row(name: str, level: Level, note: str, command: str = "") -> Row:
    return Row(name, _STATUSES[level], level, note=note, command=command)


def _machine(hardware: Hardware) -> Iterator[Row]:
    conditions = ", ".join(f"{key} {value}" for key, value in hardware.conditions().items())
    yield _row("machine", Level.PASS, f"results go under {hardware.name}; {conditions}")
    if (gpu := hardware.gpu) is None:
        yield _row("gpu", Level.WARNING, "NVML sees none, so cases that need CUDA will skip")
    elif causes := gpu.throttles():
        yield _row("gpu", Level.WARNING, f"it is throttled ({', '.join(causes)})", "nvidia-smi -q")
    elif others := gpu.process_count():
        yield _row("gpu", Level.WARNING, f"{others} other processes hold it", "nvidia-smi")
    elif gpu.is_exclusive():
        yield _row(
            "gpu", Level.WARNING, "in exclusive mode whole processes alternate, which is noisier"
        )
    else:
        yield _row("gpu", Level.PASS, f"{gpu.model}, idle")


def _configuration(project: Project) -> Iterator[Row]:
    settings = project.settings
    judged = f"threshold {settings.threshold:.1%}, {count(len(settings.rule), 'rule')}"
    yield _row("configuration", Level.PASS, f"{project.config_path}; {judged}")
    for plugin in project.config["plugins"]:
        if "." in plugin and not plugin.startswith("."):
            yield _row("plugins", Level.WARNING, f'asv ignores "{plugin}": write ".{plugin}"')


def _pin(hardware: Hardware, project: Project) -> Iterator[Row]:
    pinned = project.settings.pinned
    require_pinned(hardware, pinned)
    if pinned:
        state = "on" if pin_is_on() else f"off; {PIN_VARIABLE}=1 switches it on"
        yield _row("pin", Level.PASS, f"{pinned}, {state}")


def _repository(project: Project) -> Iterator[Row]:
    git, branch = project.git, project.branch
    if git.is_shallow:
        note = "the clone is shallow, so older commits can be neither measured nor judged"
        yield _row("repository", Level.WARNING, note, "git fetch --unshallow")
    tip = git.resolve(branch)
    if git.find(f"refs/heads/{branch}") is None and branch != "HEAD":
        note = f"there is no local {branch}; asvgate uses origin's, but plain asv fails"
        yield _row("branch", Level.WARNING, note, f"git branch {branch} {tip[:12]}")
    yield _row("repository", Level.PASS, f"{branch} is at {tip[:8]}")


def _results(project: Project) -> Iterator[Row]:
    files: Counter[str] = Counter()
    for item in read_folder(project.results_dir):
        if isinstance(item, Problem):
            yield _row("results", Level.ERROR, f"{item.path}: {item.reason}", "asvgate run")
        else:
            files[item.machine] += 1
    found = ", ".join(f"{count(number, 'file')} from {name}" for name, number in files.items())
    yield _row("results", Level.PASS, found or "none yet", "" if found else "asvgate run")


def _suite(project: Project, selection: Selection, try_cases: bool) -> Iterator[Row]:
    commit = project.git.resolve("HEAD")
    with open_lab(project) as lab:
        for environment in lab.environments:
            builds = lab.build(environment, [commit])
            if (error := builds[0].error) is not None:
                yield Row(
                    environment.name,
                    "problem",
                    Level.ERROR,
                    note="HEAD does not build",
                    output=error,
                )
                continue
            cases = selection.among(cases_of(lab.discover(builds[0])))
            versions = ", ".join(" ".join(each) for each in builds[0].versions.items())
            found = f"HEAD builds and has {count(len(cases), 'case')}; {versions}"
            yield _row(
                environment.name, Level.PASS, found, "" if try_cases else "asvgate doctor --cases"
            )
            if not try_cases:
                continue
            evidence = Scheduler(lab, builds).measure(cases, 1)
            troubles = Counter(each.troubles[0] for each in evidence.values() if each.troubles)
            running = len(cases) - troubles.total()
            yield _row(
                "cases", Level.PASS if running else Level.ERROR, f"{running} of {len(cases)} run"
            )
            for trouble, number in troubles.most_common():
                example = next(c.name for c, e in evidence.items() if e.troubles.get(0) == trouble)
                level, verb = (
                    (Level.WARNING, "skipped") if trouble.skipped else (Level.ERROR, "failed")
                )
                note = f"{count(number, 'case')} {verb}, such as {example}: {trouble.reason}"
                yield Row("cases", _STATUSES[level], level, note=note, output=trouble.output)
