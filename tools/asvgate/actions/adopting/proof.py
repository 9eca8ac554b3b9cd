"""Puts a draft to the proof: builds the working tree, lists the cases, and runs one."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from asvgate.actions.adopting.draft import Draft
from asvgate.measure.scheduler import Scheduler
from asvgate.measure.session import Build, Session, Suite, open_session
from asvgate.model.cases import Case, cases_of
from asvgate.model.errors import CannotMeasure
from asvgate.model.progress import say
from asvgate.model.samples import Failure
from asvgate.project.backends import stand_in_notice
from asvgate.project.project import Project
from asvgate.project.survey.needs import Needs, missing_modules

_MOST_ATTEMPTS, _MOST_CASES, _MOST_FILES = 5, 6, 20
_BRIEF_PAIRS_SECONDS = 0.6
"""What a quick case costs in a comparison, apart from one full-length run on each side."""


@dataclass(frozen=True)
class Proof:
    draft: Draft
    """With all that the suite turned out to need."""
    cases: int = 0
    ran: Case | None = None
    seconds: float = 0.0
    """An estimate, for a comparison that times every case."""
    failures: tuple[tuple[str, Failure], ...] = ()
    """By case; or with no name, of the suite as a whole."""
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
    """Tries again for as long as a failure shows what else to install."""
    first = proof = _attempt(draft)
    for _ in range(0 if draft.is_configured else _MOST_ATTEMPTS - 1):
        needs = proof.draft.needs
        if proof.build_error is None:
            better = needs.given(proof.output)
        else:  # Something in a long list may not install here, and not be needed.
            better = Needs.of(needs.declared, draft.suite, whole=False) if proof is first else needs
        if better == needs:
            break
        names = {each.name for each in better.requirements} ^ {r.name for r in needs.requirements}
        say(
            f"Trying again, {'without' if proof.build_error else 'with'} {', '.join(sorted(names))}"
        )
        previous, proof = proof, _attempt(replace(draft, needs=better))
        if proof.build_error:
            return previous
    return proof


def remedy(proof: Proof, is_written: bool = False) -> str:
    """The one line to change."""
    draft, project = proof.draft, proof.draft.project
    file = os.path.relpath(draft.config_path)
    if proof.build_error is not None:
        if notice := stand_in_notice(project.config, project.folder):
            return f"{notice}."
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
        return "Mend that, or leave it out with `compare --exclude REGEX`."
    return "Mend that, or choose another suite with --benchmarks DIR and --runner."


@contextlib.contextmanager
def undone_on_error(folder: Path) -> Iterator[None]:
    """Removes what the block makes of a folder that is not there yet."""
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        yield
    except BaseException:
        for outermost in made[-1:]:
            shutil.rmtree(outermost, ignore_errors=True)
        raise


def _attempt(draft: Draft) -> Proof:
    project = draft.project
    with _as_a_package(draft), _working_tree(project) as commit, open_session(project) as session:
        (build,) = session.build(session.environments[0], [commit])
        if build.error is not None:
            return Proof(draft, build_error=build.error)
        is_inside = project.in_repository(project.benchmark_dir)
        suite = replace(session.suite, commit=commit) if is_inside else session.suite
        try:
            cases = cases_of(session.discover(build, suite))
        except CannotMeasure as error:
            reason, _, output = str(error).partition("\n")
            return Proof(draft, failures=(("", Failure(reason.split(": ", 1)[-1], output=output)),))
        return _run_one(Proof(draft, len(cases)), session, build, suite, cases)


def _run_one(
    proof: Proof, session: Session, build: Build, suite: Suite, cases: Sequence[Case]
) -> Proof:
    """A file that does not load has cases with no code, and one of those tells why."""
    scheduler = Scheduler(session, [build], suite)
    unloaded = {
        session.discovery.task(build, suite, case).found.module: case
        for case in cases
        if not case.benchmark.get("code")
    }
    loaded = [case for case in cases if case.benchmark.get("code")] or cases
    spread = loaded[:: max(1, len(loaded) // _MOST_CASES)][:_MOST_CASES]
    for case in [*list(unloaded.values())[:_MOST_FILES], *spread]:
        if proof.ran and case in spread:
            break
        sampled = session.spent["sampling"]
        if failure := scheduler.measure([case], 1)[case].failures.get(0):
            proof = replace(proof, failures=(*proof.failures, (case.name, failure)))
        else:
            each = 2 * (session.spent["sampling"] - sampled) + _BRIEF_PAIRS_SECONDS
            total = len(cases) * len(session.environments) * each + session.spent["building"]
            proof = replace(proof, ran=case, seconds=total)
    return proof


@contextlib.contextmanager
def _working_tree(project: Project) -> Iterator[str]:
    """As a commit. If nothing has changed that is HEAD, whose build a comparison can then use."""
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
    """asv lists no folder that lacks an __init__.py."""
    added = [path for path in draft.files if path.name == "__init__.py"]
    try:
        for path in added:
            path.touch()
        yield
    finally:
        for path in added:
            path.unlink(missing_ok=True)
