"""Tries a draft out: builds the working tree, lists the cases, and runs some of them once."""

import contextlib
import json
import math
import os
import random
import shutil
import statistics
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from asvgate.actions.adopting.draft import Draft
from asvgate.actions.request import selection_of
from asvgate.measure.discovery import Task
from asvgate.measure.scheduler import Scheduler
from asvgate.measure.session import Build, Session, Suite, open_session
from asvgate.model import stopping
from asvgate.model.cases import Case, cases_of, exactly
from asvgate.model.errors import CannotMeasure
from asvgate.model.options import MeasureOptions
from asvgate.model.progress import say
from asvgate.model.samples import Failure
from asvgate.model.settings import RunnerName
from asvgate.project.asv_api.environments import list_environments
from asvgate.project.backends import lack
from asvgate.project.project import Project
from asvgate.project.settings_file import FILE_NAME
from asvgate.project.survey.needs import Needs, missing_modules

_MOST_ATTEMPTS = 5
_SAMPLING_SECONDS, _WHOLE_SECONDS = 30.0, 120.0
"""After the first, no more cases are started, unless all of them would fit in the second. A case
that never ends would fail every comparison, so it is worth some time to find it."""
_MOST_FAILURES = 20
# For the time estimate: a comparison gives an unchanged case about this many workers and calls, and
# on each side runs it for as long as its own runner would.
_WORKERS, _CALLS = 8, 30
_RUN_SECONDS = {
    RunnerName.ASV: 0.2,
    RunnerName.PYTEST: 1.0,
    RunnerName.PYPERF: 0.8,
    RunnerName.DO_BENCH: 0.125,
}


@dataclass(frozen=True)
class Proof:
    draft: Draft
    """The draft, including whatever the suite turned out to need."""
    cases: int = 0
    ran: int = 0
    seconds: float = 0.0
    """The estimated duration of a comparison that times every case."""
    failures: tuple[tuple[str, Failure], ...] = ()
    """Each failure with its case's name. The name is empty if the whole suite failed."""
    build_error: str | None = None

    @property
    def is_all_skipped(self) -> bool:
        skips = [failure.skipped for _, failure in self.failures]
        return not self.ran and bool(skips) and all(skips)

    @property
    def errors(self) -> list[tuple[str, Failure]]:
        return [(name, failure) for name, failure in self.failures if not failure.skipped]

    @property
    def output(self) -> str:
        return "\n".join(f"{failure.reason}\n{failure.output}" for _, failure in self.errors)


def prove(draft: Draft) -> Proof:
    """Try the draft. If no case runs, try it without the options of the project's usual tests."""
    proof = _with_retries(draft)
    has_addopts = draft.suite.runner.is_pytest and "addopts" in draft.needs.declared.pytest_settings
    is_stuck = not (proof.ran or proof.is_all_skipped) and proof.build_error is None
    if is_stuck and has_addopts and draft.project.settings_path in draft.files:
        say("Trying again without pytest's addopts")
        again = _with_retries(replace(proof.draft, drops_addopts=True))
        return again if again.ran else proof
    return proof


def _with_retries(draft: Draft) -> Proof:
    """Retry while each attempt shows something to install or to leave out."""
    proof = last = _attempt(draft)
    for _ in range(_MOST_ATTEMPTS - 1):
        needs = _better_needs(last)
        if needs == draft.needs and (last.ran or last.draft.too_slow == draft.too_slow):
            break
        names = {r.name for r in needs.requirements} ^ {r.name for r in draft.needs.requirements}
        how = f" {'without' if proof.build_error else 'with'} {', '.join(sorted(names))}"
        say(f"Trying again{how * bool(names)}")
        draft = replace(last.draft, needs=needs)
        if not (last := _attempt(draft)).build_error:
            proof = last
        elif not proof.build_error:
            break
    return proof


def _better_needs(proof: Proof) -> Needs:
    draft, needs = proof.draft, proof.draft.needs
    if draft.is_configured:
        return needs
    if proof.build_error is None:
        found = needs.given(proof.output)
        is_stuck = found == needs and proof.errors and not proof.ran
        return needs.with_pytest() if is_stuck and draft.suite.runner.is_pytest else found
    # Something in a long list may not install here, and not be needed.
    if needs.whole:
        return Needs.of(needs.declared, draft.suite, whole=False)
    # A sibling may need a compiler, while the index has its wheel.
    return replace(needs, builds_siblings=not needs.siblings)


def remedy(proof: Proof, is_written: bool = False) -> str:
    """Tell the user what to change so that the failure goes away."""
    kind = proof.draft.project.config["environment_type"] or ""
    if not is_written and (missing := lack(kind)):
        return f'{_change(proof, False)}\nThe cause may also be that "{kind}" needs {missing}.'
    return _change(proof, is_written)


def _change(proof: Proof, is_written: bool) -> str:
    draft = proof.draft
    file = os.path.relpath(draft.config_path)
    if proof.build_error is not None:
        where = f"in {file}" if draft.is_configured else "after `asvgate init --no-proof`"
        return f'Mend the build, or change "build_command" or "install_command" {where}.'
    for module in missing_modules(proof.output)[:1]:
        if draft.is_configured or is_written:
            return f'Add the package that holds {module} to "matrix" in {file}: "{module}": []'
        return (
            f"Name the package that holds {module} in pyproject.toml, under [dependency-groups]: "
            f'benchmark = ["{module}"]'
        )
    if is_written:
        pattern = json.dumps(exactly(proof.errors[0][0]))
        return f"Mend that, or leave it out in {FILE_NAME}: exclude = [{pattern}]"
    return "Mend that, or choose another suite with --benchmarks DIR and --runner."


@contextlib.contextmanager
def undone_on_error(folder: Path) -> Iterator[None]:
    """If the block fails, remove the folder and its parents, as far as the block created them."""
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        yield
    except BaseException:
        for outermost in made[-1:]:
            shutil.rmtree(outermost, ignore_errors=True)
        raise


def _attempt(draft: Draft) -> Proof:
    project = draft.project
    # Reject the environments that a quick run accepts but a comparison would not.
    list_environments(project, draft.specs, partly=True)
    with (
        _as_a_package(draft),
        _working_tree(project) as commit,
        open_session(project, draft.specs, MeasureOptions(quick=True)) as session,
    ):
        try:
            (build,) = session.build(session.environments[0], [commit])
        except CannotMeasure as error:
            return Proof(draft, build_error=str(error))
        if build.error is not None:
            return Proof(draft, build_error=build.error)
        is_inside = project.in_repository(project.benchmark_dir)
        suite = replace(session.suite, commit=commit) if is_inside else session.suite
        try:
            cases = cases_of(session.discover(build, suite))
        except CannotMeasure as error:
            reason, _, output = str(error).partition("\n")
            return Proof(draft, failures=(("", Failure(reason.split(": ", 1)[-1], output=output)),))
        chosen = selection_of(None, project.settings.exclude)
        wanted = [case for case in cases if case.name in chosen]
        return _run_some(Proof(draft, len(cases)), session, build, suite, wanted)


def _run_some(
    proof: Proof, session: Session, build: Build, suite: Suite, cases: Sequence[Case]
) -> Proof:
    draft, runner = proof.draft, proof.draft.suite.runner
    scheduler, limit, costs = Scheduler(session, [build], suite), _limit(draft), list[float]()
    began = math.inf  # This is set when the first case ends.
    tasks = {case: session.discovery.task(build, suite, case) for case in cases}
    imports: dict[object, float] = {}
    for done, case in enumerate(_in_order(tasks)):
        started = time.monotonic()
        passed = started - began
        is_late = passed > _SAMPLING_SECONDS and passed / done * len(cases) > _WHOLE_SECONDS
        if is_late and (costs or len(proof.failures) >= _MOST_FAILURES):
            break
        try:
            with stopping.deadline(limit):
                evidence = scheduler.measure([case], 1)[case]
        except CannotMeasure:
            if limit is None or time.monotonic() - started < limit:
                raise
            session.is_stopped = True
            proof = replace(proof, draft=replace(draft, too_slow=(*draft.too_slow, case.name)))
            break
        began, source = min(began, time.monotonic()), tasks[case].source
        if failure := evidence.failures.get(0):
            proof = replace(proof, failures=(*proof.failures, (case.name, failure)))
            imports.setdefault(source, 0)
            continue
        spent = time.monotonic() - started
        call = min(evidence.readings(0)[0].value, spent) * (case.benchmark["type"] == "time")
        setup = max(spent - 2 * call, 0)
        # The first case of a source also waited for its imports, which later cases do not.
        if source not in imports:
            imports[source], setup = setup, 0
        costs.append(_WORKERS * setup + _CALLS * call + 2 * _RUN_SECONDS.get(runner, 0))
    if not costs:
        return proof
    running = len(cases) * len(costs) / (len(costs) + len(proof.failures))
    once = session.spent["building"] + _WORKERS * sum(imports.values())
    seconds = once + running * statistics.mean(costs)
    return replace(proof, ran=len(costs), seconds=seconds * len(session.environments))


def _limit(draft: Draft) -> float | None:
    """Return the seconds after which `init` excludes a case, or None if it excludes none.

    asv's benchmarks declare their own timeouts, and an existing asvgate.toml is never edited.
    """
    is_ours = (
        draft.suite.runner is not RunnerName.ASV and draft.project.settings_path in draft.files
    )
    return float(draft.project.config["default_benchmark_timeout"]) if is_ours else None


def _in_order(tasks: Mapping[Case, Task]) -> list[Case]:
    """Shuffle the cases, but put two from each file first.

    The first shows that the file loads, and the second shows what a case costs once it has.
    """
    shuffled, files = random.Random(0).sample(list(tasks), len(tasks)), dict[str, list[Case]]()
    for case in shuffled:
        files.setdefault(tasks[case].found.module, []).append(case)
    return list(dict.fromkeys([*(case for each in files.values() for case in each[:2]), *shuffled]))


@contextlib.contextmanager
def _working_tree(project: Project) -> Iterator[str]:
    """Yield the working tree as a commit. A clean tree is HEAD, whose build can then be reused."""
    git = project.git
    if git.is_bare:
        yield git.resolve(project.branch)
        return
    outputs = (project.env_dir, project.results_dir, project.html_dir)
    environments = (each.parent for each in git.path.glob("*/pyvenv.cfg"))
    apart = list(filter(None, map(project.in_repository, (*outputs, *environments))))
    is_clean = not git.uncommitted([".", *(f":(exclude){each}" for each in apart)])
    if is_clean and (head := git.find("HEAD")):
        yield head
    else:
        with git.snapshot(excluding=apart) as snapshot:
            yield snapshot


@contextlib.contextmanager
def _as_a_package(draft: Draft) -> Iterator[None]:
    """Add a temporary __init__.py to the suite's folder, since asv needs one."""
    added = [path for path in draft.files if path.name == "__init__.py"]
    try:
        for path in added:
            path.touch()
        yield
    finally:
        for path in added:
            path.unlink(missing_ok=True)
