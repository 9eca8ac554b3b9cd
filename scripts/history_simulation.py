"""Records simulated histories with the real storing code, and counts how often `check` is right.

    python scripts/history_simulation.py [--flat 600] [--stepped 30] [--seed 8000] [--jobs 1]

A history has 12 to 48 commits, pushed and recorded 1 to 14 at a time. The luck of each process is
drawn from pairs that an H100 recorded. On top of it come the effects named in `Host`. In a stepped
history one series in ten gets slower by twice the threshold, at any commit, the newest included.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from asvgate.actions.history import judge_project
from asvgate.actions.recording.batch import BuiltCommit, Measure, Recorder
from asvgate.actions.recording.confirmation import remember
from asvgate.actions.recording.coverage import Coverage
from asvgate.actions.recording.pooling import SAMPLES
from asvgate.actions.run import ROUNDS
from asvgate.judge.history.settling import Ends, settle, unsettled
from asvgate.judge.sequential import LOOKS, MOST_PAIRS, decide
from asvgate.model.cases import Case, Selection, cases_of, exactly
from asvgate.model.history import Floats, History, Series, State
from asvgate.model.samples import Evidence, Measurement, Round
from asvgate.model.verdicts import CaseResult, Verdict
from asvgate.project.asv_api.environments import Environment
from asvgate.project.git import Git
from asvgate.project.project import Project
from asvgate.store.catalogue import write_catalogue

PAIRS = Path(__file__).parents[1] / "tests/data/h100-identical-pairs.jsonl"
ENVIRONMENT = Environment("simulated", "3", {}, {}, "")
STEP = 1.10
PUSHES = (1, 1, 1, 1, 2, 3, 5, 7, 14)


class Host:
    """How each case reads. All figures are logarithms."""

    def __init__(self, random: np.random.Generator, series: int) -> None:
        self._random = random
        rows = [list(json.loads(line).values()) for line in PAIRS.read_text().splitlines()]
        samples = np.log(np.array(rows)[..., :SAMPLES]).swapaxes(0, 1)
        middles = np.median(samples, axis=-1, keepdims=True)
        # The two sides of a pair shared their host, so half their difference is each one's luck.
        processes = samples - middles + (middles - middles[:, :, ::-1]) / np.sqrt(2)
        self._processes = processes.reshape(len(processes), -1, SAMPLES)
        self._model = random.integers(len(processes), size=series)
        # One case in five is bound by the device, and does not feel the host.
        self._feels = random.uniform(0.5, 1.5, series) * (random.random(series) > 0.2)
        # One in ten has a second level: most for a process, some for all of a commit's processes.
        kind = random.random(series)
        self._second = random.uniform(0.08, 0.22, series) * (kind < 0.1)
        self._odds, self._shared = random.uniform(0.1, 0.5, series), kind < 0.03
        self._drift = 0.0

    def day(self) -> Floats:
        """The host wanders, is 20% slower one day in ten, and treats no two cases quite alike."""
        random = self._random
        self._drift = 0.8 * self._drift + random.normal(0, 0.02)
        common = self._drift + 0.18 * (random.random() < 0.1)
        return self._feels * (common + 0.015 * random.standard_t(4, len(self._feels)))

    def processes(self, at: Sequence[int], count: int, is_anchor: bool = False) -> Floats:
        """Samples by case and process, for one commit."""
        random, shape = self._random, (len(at), count)
        drawn = random.integers(self._processes.shape[1], size=shape)
        draws = np.where(self._shared[at, None], random.random((len(at), 1)), random.random(shape))
        luck = self._second[at, None] * (draws < self._odds[at, None])
        # One reading in a hundred is a spike, in all of its processes.
        luck += (random.uniform(0.1, 0.7, len(at)) * (random.random(len(at)) < 0.01))[:, None]
        if is_anchor:  # And three anchors in a hundred read high in two processes of three.
            unlucky = random.uniform(0.08, 0.3, len(at)) * (random.random(len(at)) < 0.03)
            luck += unlucky[:, None] * (np.arange(count) % 3 < 2)
        return np.asarray(self._processes[self._model[at, None], drawn] + luck[..., None])


@dataclass
class Simulation:
    project: Project
    commits: list[str]
    cases: list[Case]
    steps: dict[str, str]
    """The commit that slowed each case."""
    host: Host
    random: np.random.Generator

    @classmethod
    def start(
        cls, root: Path, seed: int, series: int, stepped: bool, every: int = 10
    ) -> "Simulation":
        random, git = np.random.default_rng(seed), Git(root)
        git.run("init", "-q", "-b", "main")
        script = "".join(
            f"commit refs/heads/main\ncommitter asvgate <asvgate@invalid> {n + 1} +0000\ndata 0\n"
            for n in range(random.integers(12, 49))
        )
        git.run("fast-import", "--quiet", stdin=script.encode())
        config = root / "asv.conf.json"
        config.write_text(json.dumps({"version": 1, "repo": ".", "branches": ["main"]}))
        commits = git.commits("main")
        cases = cases_of(
            {"name": f"suite.time_{n:05}", "unit": "seconds", "version": "1"} for n in range(series)
        )
        slowed = cases[::every] if stepped else []
        steps = {case.name: commits[random.integers(1, len(commits))] for case in slowed}
        return cls(Project.load(config), commits, cases, steps, Host(random, series), random)

    def record(self) -> None:
        """As `asvgate run` would after each push."""
        project, coverage, pushed = self.project, Coverage(), 0
        catalogue = {case.name: case.benchmark for case in self.cases}
        write_catalogue(project.results_dir, catalogue)
        machine = {"machine": "simulated"}
        recorder = Recorder(
            project.results_dir, project.settings, machine, ENVIRONMENT, catalogue, {}
        )
        line = {commit: at for at, commit in enumerate(self.commits)}
        while pushed < len(self.commits):
            pushed += self.random.choice(PUSHES)
            wanted, size = self.commits[:pushed], project.settings.max_builds - 1
            for work in list(coverage.missing(ENVIRONMENT.name, wanted, self.cases, size, False)):
                anchor = coverage.anchor_for(ENVIRONMENT.name, work, line)
                built = [BuiltCommit(commit, line[commit], {}) for commit in work.commits]
                measure = self._measure(work.commits, anchor)
                stored = recorder.record(built, anchor, work.cases, measure)
                coverage.note(stored.batch, (result for _, result in stored.commits))

    def confirm(self, history: History) -> None:
        """As `check --confirm` would, by the rule of `compare`."""
        for finding, ends, result in settle(history, unsettled(history), self._compare):
            remember(self.project, finding.series, (finding.good, finding.bad), ends, result)

    def _samples(
        self, commit: str, cases: Sequence[Case], day: Floats, count: int, is_anchor: bool = False
    ) -> Floats:
        at, done = [int(case.name[-5:]) for case in cases], self.commits.index(commit) + 1
        slow = np.array([self.steps.get(case.name) in self.commits[:done] for case in cases])
        level = (day[at] + slow * np.log(STEP))[:, None, None]
        return np.asarray(1e-5 * np.exp(level + self.host.processes(at, count, is_anchor)))

    def _measure(self, commits: Sequence[str], anchor: str | None) -> Measure:
        day, evidence = self.host.day(), {case: Evidence() for case in self.cases}

        def measure(cases: Sequence[Case]) -> dict[Case, Evidence]:
            sides = [*commits, *filter(None, [anchor])]
            drawn = np.array([self._samples(c, cases, day, ROUNDS, c == anchor) for c in sides])
            for case, rounds in zip(cases, drawn.transpose(1, 2, 0, 3).tolist(), strict=True):
                for each in rounds:
                    processes = tuple(Measurement(tuple(samples), 1) for samples in each)
                    number = len(evidence[case].rounds)
                    taken = Round(processes, origin=number, data=number)
                    evidence[case] = Evidence((*evidence[case].rounds, taken))
            return {case: evidence[case] for case in cases}

        return measure

    def _compare(self, ends: Ends, series: Sequence[Series]) -> list[CaseResult]:
        day, results = self.host.day(), []
        for each in series:
            # Every pair is a new draw, of what a commit's processes share in a batch too.
            sides = (self._samples(end, [each.case] * MOST_PAIRS, day, 1) for end in ends)
            pairs = list(
                zip(*(np.median(side, axis=(1, 2)).tolist() for side in sides), strict=True)
            )
            for count in LOOKS:
                decision = decide(pairs[:count], each.criterion, len(series))
                if decision.verdict is not Verdict.UNDECIDED:
                    break
            results.append(CaseResult(each.case, each.env, decision.verdict, decision.estimate))
        return results

    def outcome(self) -> Counter[str]:
        """Of the recorded history, judged before and after confirming."""
        tally = Counter({"histories": 1, "steps": len(self.steps)})
        history = judge_project(self.project)
        for when in ("before", "after"):
            opened = history.in_state(State.OPEN)
            named = {(f.series.case.name, f.bad) for f in opened if f.commits == 1}
            exact = len(named & self.steps.items())
            tally[f"failed {when}"] = bool(opened)
            tally[f"pending {when}"] = len(history.in_state(State.PENDING))
            tally[f"exact {when}"] = exact
            tally[f"innocent {when}"] = len(named) - exact
            if when == "before" and (asked := unsettled(history)):
                self.confirm(history)
                # Pairs change only the series that they measured, so the rest need no second fit.
                names = {exactly(each.series.case.name) for each in asked}
                history = judge_project(self.project, Selection(tuple(names)))
        return tally


def simulate(seeds: Iterable[int], series: int, stepped: bool, every: int = 10) -> Counter[str]:
    tally: Counter[str] = Counter()
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            simulation = Simulation.start(Path(folder), seed, series, stepped, every)
            simulation.record()
            tally += (outcome := simulation.outcome())
        if not stepped and (outcome["failed before"] or outcome["failed after"]):
            print(f"The flat history of seed {seed} fails", flush=True)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flat", type=int, default=600)
    parser.add_argument("--stepped", type=int, default=30)
    parser.add_argument("--seed", type=int, default=8000, help="those below 8000 were tuned on")
    parser.add_argument("--series", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.stepped + options.flat)

    def tally(part: range, stepped: bool) -> Counter[str]:
        one = partial(simulate, series=options.series, stepped=stepped)
        with ProcessPoolExecutor(options.jobs) as pool:
            return sum(pool.map(one, ([seed] for seed in part)), Counter())

    stepped, flat = tally(seeds[: options.stepped], True), tally(seeds[options.stepped :], False)
    for when in ("before", "after"):
        print(
            f"{when} --confirm: {flat[f'failed {when}']} of {options.flat} flat histories fail, "
            f"with {flat[f'pending {when}'] / max(options.flat, 1):.1f} pending findings each; "
            f"{stepped[f'exact {when}']} of {stepped['steps']} steps are open at their commit, "
            f"and {stepped[f'innocent {when}']} findings name another"
        )


if __name__ == "__main__":
    main()
