"""Sets a project up for the gate: drafts what is missing, tries it out, and then writes it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from asvgate.actions.adopting.draft import Draft
from asvgate.actions.adopting.proof import Proof, prove, remedy, undone_on_error
from asvgate.actions.adopting.workflow import LOCAL_ACTION, action, workflow_for
from asvgate.actions.request import Location, repeated_options
from asvgate.model.errors import CannotMeasure, UsageError
from asvgate.model.numbers import count, some_of
from asvgate.model.progress import say
from asvgate.model.settings import RunnerName
from asvgate.output.commands import command_line
from asvgate.output.results import Result
from asvgate.project.files import write_atomically
from asvgate.project.git import Git
from asvgate.project.project import Project, find_config
from asvgate.project.settings_file import FILE_NAME, load_settings
from asvgate.project.survey.declarations import is_built, read_declarations
from asvgate.project.survey.needs import Needs
from asvgate.project.survey.suites import Candidate, find_suites, project_of, pytest_plugin

_MOST_SUITES_TRIED = 3
_MOST_SHARDS = 256
"""GitHub's limit for a matrix."""


def init(
    *,
    workflow: bool = False,
    shards: int = 1,
    runner: str | None = None,
    benchmarks: Location | None = None,
    proof: bool = True,
) -> Result:
    """Find the suite and how the project builds, and write what is missing. It overwrites nothing.

    First it builds the working tree, lists the cases and runs some, unless `proof` is false.
    `runner` and `benchmarks`, a folder, choose among several suites.
    """
    if runner and runner not in list(RunnerName):
        raise UsageError(f"--runner must be one of {', '.join(RunnerName)}, not {runner!r}.")
    if not 1 <= shards <= (_MOST_SHARDS if workflow else 1):
        raise UsageError(f"--shards goes with --workflow, and must be from 1 to {_MOST_SHARDS}.")
    within = Path(benchmarks).resolve() if benchmarks else None
    drafts = _drafts(_repository_root(), within, RunnerName(runner) if runner else None)
    absent = drafts[0].absent
    if (absent and not drafts[0].specs) or not proof:
        draft, others = drafts[0], drafts[1:]
        why = f"it needs {absent}, which is not installed" if absent else "nothing was run"
        lines = [f"Chose {_told(draft.suite)}.", f"The set-up is unproved: {why}."]
    else:
        with undone_on_error(drafts[0].project.env_dir):
            proved = _first_proved(drafts)
        draft, lines = proved.draft, list(_findings(proved))
        lines += [f"The set-up is unproved for {absent}, which is not installed."] * bool(absent)
        others = drafts[[each.suite for each in drafts].index(draft.suite) + 1 :]
    lines += [
        f"Left out {_told(each.suite)}; see --runner and --benchmarks."
        for each in others
        if each.suite.files
    ]
    lines += _write(draft, shards if workflow else 0)
    git = Git(draft.root)
    is_there = git.find(draft.branch) == git.find("HEAD")
    when = "with a change committed on a branch" if is_there else "run"
    command = command_line("compare", draft.branch, *repeated_options(None, None, draft.specs))
    return Result.done("init", *lines, f"Next, {when}:", f"  {command}")


def _repository_root() -> Path:
    here = Git(Path.cwd())
    if here.attempt("rev-parse", "--show-toplevel").returncode:
        raise UsageError(f"asvgate compares commits, and {here.path} is in no git repository.")
    return Path(here.run("rev-parse", "--show-toplevel"))


def _drafts(root: Path, within: Path | None, runner: RunnerName | None) -> list[Draft]:
    """Draft a set-up for each possible suite, the likeliest first."""
    config = find_config()
    existing = Project.load(config) if config else None
    upward = (each for each in (Path.cwd(), *Path.cwd().parents) if each.is_relative_to(root))
    home = existing.folder if existing else next(filter(is_built, upward), root)
    if existing and within not in (None, existing.benchmark_dir):
        raise UsageError(f'{config} names another suite. Change its "benchmark_dir".')
    if (settings := home / FILE_NAME).exists():
        if runner not in (None, configured := load_settings(settings).runner):
            raise UsageError(f'{settings} names another runner. Write in it: runner = "{runner}"')
        runner = configured
    branch = (existing and existing.config["branches"][0]) or _main_branch(Git(root))
    drafts = []
    suites = find_suites(root, home, existing.benchmark_dir if existing else within, runner)
    if existing:  # It was most likely written for asv.
        suites.sort(key=lambda suite: suite.runner is not RunnerName.ASV)
    for suite in suites:
        source = root / existing.config["repo_subdir"] if existing else project_of(suite, home)
        declared = read_declarations(source, suite.folder)
        if not runner and suite.runner.is_pytest:
            suite = replace(suite, runner=pytest_plugin(suite, declared, root))
        needs = Needs.of(declared, suite)
        drafts.append(Draft(root, config or home / "asv.conf.json", branch, suite, needs))
    return drafts


def _first_proved(drafts: Sequence[Draft]) -> Proof:
    """Return the proof of the first draft that runs. If none does, raise the likeliest's error."""
    tried = []
    for draft in drafts[:_MOST_SUITES_TRIED]:
        say(f"Trying {_told(draft.suite)}")
        tried.append(proof := prove(draft))
        if proof.ran or proof.is_all_skipped:
            return proof
        if proof.build_error is not None:
            break
        say(_complaint(proof)[0], "yellow")
    proof = next((each for each in tried if each.build_error or each.errors), tried[0])
    cause, output = _complaint(proof)
    error = CannotMeasure if proof.build_error or proof.errors else UsageError
    raise error("\n".join(filter(None, [cause, output, f"Nothing was written. {remedy(proof)}"])))


def _complaint(proof: Proof) -> tuple[str, str]:
    """Return a sentence on why the attempt failed, and the output that goes with it."""
    suite = proof.draft.suite
    if proof.build_error is not None:
        return "The project does not build.", proof.build_error
    for name, failure in proof.errors[:1]:
        what = f"{name} fails" if name else f"{_folder(suite)} does not import"
        return f"{what}: {failure.reason}", failure.output.strip()
    return f"{suite.runner} finds no benchmarks in {_folder(suite)}.", ""


def _findings(proof: Proof) -> Iterator[str]:
    suite = proof.draft.suite
    found = f"Found {count(proof.cases, 'case')} for {suite.runner} in {_folder(suite)}"
    if not proof.ran:
        yield f"{found}."
        yield f"The set-up is unproved: those tried are skipped ({proof.failures[0][1].reason})."
        return
    yield f"{found}, and ran {'all' if proof.ran == proof.cases > 1 else proof.ran} of them."
    yield f"Going by those, a comparison that times every case takes {_about(proof.seconds)}."
    if slow := proof.draft.too_slow:
        yield f"Excluded {some_of(slow)}, which did not end in time."
    if errors := proof.errors:
        yield f"{_complaint(proof)[0]}{f' ({len(errors) - 1} more failed)' * bool(errors[1:])}"
        yield f"  {remedy(proof, is_written=True)}"


def _write(draft: Draft, shards: int) -> Iterator[str]:
    """Write the missing files, and a workflow if `shards` is not 0. Yield what was done."""
    files, workflow = draft.files, draft.root / ".github/workflows/asvgate.yml"
    if draft.borrowed and draft.project.settings_path in files:
        yield f"Both sides will borrow this Python's {', '.join(draft.borrowed)}."
    if not draft.is_configured and (names := ", ".join(draft.needs.siblings)):
        yield (
            f"Each side also builds its own {names}."
            if draft.needs.builds_siblings
            else f"Changes to {names} are not measured: the build failed, so an index is used."
        )
    if shards and not os.path.lexists(workflow):
        files[workflow] = workflow_for(draft.project, draft.root, draft.branch, shards)
    for path, text in files.items():
        write_atomically(path, text)
        yield f"Wrote {os.path.relpath(path)}."
    yield from _ignore(Git(draft.root), draft.project)
    if shards and action() == LOCAL_ACTION and not (draft.root / LOCAL_ACTION).exists():
        yield f"The workflow needs asvgate's source: git submodule add URL {LOCAL_ACTION}"


def _told(suite: Candidate) -> str:
    files = f"{count(len(suite.files), 'file')} for " * bool(suite.files)
    return f"{files}{suite.runner} in {_folder(suite)}"


def _folder(suite: Candidate) -> str:
    return f"{os.path.relpath(suite.folder)}/"


def _about(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    size, unit = (60, "minute") if seconds < 2 * 3600 else (3600, "hour")
    return f"about {count(round(float(f'{seconds / size:.2g}')), unit)}"


def _main_branch(git: Git) -> str:
    def target(name: str) -> str:
        return git.attempt("symbolic-ref", "-q", "--short", name).stdout.decode().strip()

    usual = (name for name in ("main", "master") if git.find(name))
    remote = target("refs/remotes/origin/HEAD").removeprefix("origin/")
    return next(usual, None) or remote or target("HEAD") or "HEAD"


def _ignore(git: Git, project: Project) -> Iterator[str]:
    """Add the environments and the site to .gitignore. The results belong in git."""
    names = filter(None, map(project.in_repository, (project.env_dir, project.html_dir)))
    missing = [
        f"/{name}/"
        for name in names
        if git.attempt("check-ignore", "-q", f"{name}/index.html").returncode
        and not git.run("ls-files", "--", name)
    ]
    if missing:
        path = git.path / ".gitignore"
        unfinished = path.exists() and path.read_bytes()[-1:] not in (b"", b"\n")
        with path.open("a", encoding="utf-8") as file:
            file.write("\n" * unfinished + "".join(f"{line}\n" for line in missing))
        yield f"Added {' and '.join(missing)} to {os.path.relpath(path)}."
