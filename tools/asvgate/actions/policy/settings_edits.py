"""Reports the edits of asvgate.toml and asv.conf.json by which a change loosens its own gate."""

import re
from collections.abc import Sequence
from dataclasses import replace

from asvgate.judge.weighing import time_budget
from asvgate.model.cases import Case
from asvgate.model.errors import UsageError
from asvgate.model.numbers import count, some_of
from asvgate.model.settings import Settings
from asvgate.project.files import decode
from asvgate.project.project import Project
from asvgate.project.revisions import Revisions
from asvgate.project.settings_file import FILE_NAME, load_settings, parse_settings

_RUNNER_KEYS = ("runner", "runner_files", "runner_args")
_WHAT_IS_MEASURED = (
    *("benchmark_dir", "repo", "repo_subdir", "thin", "plugins", "build_command"),
    *("install_command", "environment_type", "pythons", "matrix", "include", "exclude"),
)


def settings_at(project: Project, commit: str) -> Settings:
    """Return the commit's settings, or the current ones if they are outside the repository."""
    path = project.in_repository(project.settings_path)
    if path is None:
        return load_settings(project.settings_path, project.config)
    try:
        text = decode(project.git.read(commit, path) or b"")
        return parse_settings(text, path, project.config_at(commit))
    except (UsageError, ValueError):
        return Settings()


def edited_settings(project: Project, revisions: Revisions, cases: Sequence[Case]) -> list[str]:
    """Describe the change's edits of the settings, as notices for the top of the report."""
    # Today's settings judge an older commit too, but they are not that commit's edits.
    is_checkout = revisions.uncommitted or revisions.head == project.git.find("HEAD")
    proposed = (
        load_settings(project.settings_path, project.config)
        if is_checkout
        else settings_at(project, revisions.head)
    )
    before, name = settings_at(project, revisions.base), project.config_path.name
    edited = name if replace(before, inherited=proposed.inherited) == proposed else FILE_NAME
    notices = [f"This change edits {edited}: it {w}." for w in _loosenings(before, proposed, cases)]
    old, new = map(project.config_at, (revisions.base, revisions.head))
    if old and (keys := [key for key in _WHAT_IS_MEASURED if old.get(key) != new.get(key)]):
        notices.append(f"This change edits what is measured: {', '.join(keys)} in {name}.")
    return notices


def _loosenings(before: Settings, after: Settings, cases: Sequence[Case]) -> list[str]:
    """The ways in which `after` is easier to pass than `before`."""
    changes: dict[str, list[str]] = {}
    for case in cases:
        old, new = (each.criterion(case.name, case.unit) for each in (before, after))
        for happened, words in (
            (
                new.threshold > old.threshold,
                f"loosens the threshold from {old.threshold:.1%} to {new.threshold:.1%}",
            ),
            (new.floor > old.floor, f"loosens the floor from {old.floor:g} to {new.floor:g}"),
            (new.higher_is_better != old.higher_is_better, "reverses which direction is better"),
            (
                new.is_directed > old.is_directed,
                "says, from the next change on, which way is better",
            ),
            (
                before.gates_gpu_memory(case.name) > after.gates_gpu_memory(case.name),
                "stops judging GPU memory",
            ),
        ):
            if happened:
                changes.setdefault(words, []).append(case.name)
    found = [f"{words} for {some_of(names)}" for words, names in changes.items()]
    found += [
        f"accepts a slowdown of {entry.case} ({'' if entry.ratio else 'to '}{entry.size}): "
        f"{entry.reason}"
        for entry in after.accept
        if entry not in before.accept
    ]
    usual = time_budget(before.time_budget, required=0)
    if after.time_budget is not None and after.time_budget < usual:
        found.append(f"cuts time_budget from {usual:g} to {after.time_budget:g} s")
    if _narrows(before.paths, after.paths):
        found.append("narrows the paths that are measured")
    if added := [each for each in after.exclude if each not in before.exclude]:
        found.append(f"excludes the cases that match {' or '.join(added)}")
    if after.peer and after.peer != before.peer:
        found.append(f"measures only the cases whose peer is {after.peer}")
    if set(after.inherited.first_commits) - set(before.inherited.first_commits):
        found.append("leaves part of the history unjudged (regressions_first_commits)")
    if before.pinned and after.pinned != before.pinned:
        found.append(f"no longer requires {before.pinned} hardware")
    if any(getattr(before, key) != getattr(after, key) for key in _RUNNER_KEYS):
        found.append("changes how the benchmarks are found and run")
    if changed := set(before.budget) - set(after.budget):
        found.append(f"changes or removes {count(len(changed), 'budget')}")
    if declared := set(after.break_) - set(before.break_):
        found.append(f"declares {count(len(declared), 'break')} in the history")
    return found


def is_exclusion(pathspec: str) -> bool:
    return bool(re.match(r":(/*[!^]|\((?:[^)]*,)?exclude[,)])", pathspec))


def _narrows(before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether `paths` may cover fewer files. A list that includes nothing covers every file."""
    was, now = ({each for each in paths if not is_exclusion(each)} for paths in (before, after))
    includes_less = bool(now) and not (was and was <= now)
    return includes_less or any(map(is_exclusion, set(after) - set(before)))
