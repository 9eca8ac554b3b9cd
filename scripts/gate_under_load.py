"""Tries the gate and the bisect on a small CPU suite, while other processes come and go."""

import argparse
import contextlib
import multiprocessing
import os
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from gate_suites import make_project
from gate_trials import Scratch

LIBRARY = """
import json, random, re

NUMBERS = random.Random(0).sample(range(100_000), 2_000)
TEXT = json.dumps(NUMBERS)

def loop():
    total = 0
    for number in NUMBERS[:{turns}]:
        total += number

def sort(): sorted(NUMBERS)
def parse(): json.loads(TEXT)
def search(): re.findall("7[0-9]3", TEXT)
# {note}
"""
SUITE = "import work\n" + "".join(
    f"def time_{name}(): work.{name}()\n" for name in ("loop", "sort", "parse", "search")
)
TURNS, SLOWER_TURNS = 1000, 1100
COMMITS = 32


def _version(scratch: Scratch, turns: int, note: object = "") -> str:
    return scratch.commit({"work/__init__.py": LIBRARY.format(turns=turns, note=note)})


def gate(scratch: Scratch, runs: int, with_asv: bool) -> None:
    base, same, slower = (_version(scratch, turns) for turns in (TURNS, TURNS, SLOWER_TURNS))
    ours, theirs, slowed = [], [], []
    for run in range(1, runs + 1):
        ours.append(scratch.asvgate("compare", base, same, "--all"))
        theirs += [scratch.asv_continuous(base, same)] if with_asv else []
        slowed.append(scratch.asvgate("compare", base, slower, "--all", "--no-explain"))
        print(
            f"  run {run}: identical code exits {ours[-1].status} in {ours[-1].seconds:.0f} s, "
            f"more work {slowed[-1].status} in {slowed[-1].seconds:.0f} s",
            flush=True,
        )
    for name, trials in (("asvgate compare", ours), ("asv continuous", theirs))[: 1 + with_asv]:
        failures = sum(trial.status != 0 for trial in trials)
        seconds = statistics.median(trial.seconds for trial in trials)
        print(f"identical code, {name}: {failures} of {runs} failed; median {seconds:.1f} s")
    print(
        f"  undecided: {sum(len(trial.cases('undecided')) for trial in ours)} of {4 * runs} cases"
    )
    named = [[case["name"] for case in trial.cases("slower")] for trial in slowed]
    print(f"10% more work: that case alone failed in {named.count(['suite.time_loop'])} of {runs}")


def bisect(scratch: Scratch, runs: int) -> None:
    trials = []
    for run in range(runs):
        culprit = random.Random(run).randint(1, COMMITS)
        commits = [
            _version(scratch, SLOWER_TURNS if number >= culprit else TURNS, (run, number))
            for number in range(COMMITS + 1)
        ]
        trial = scratch.asvgate("bisect", commits[0], commits[-1], "-b", "time_loop")
        trials.append((trial.blames(commits[culprit]), trial.seconds))
        print(f"  commit {culprit}: exact {trials[-1][0]}; {trial.verdict['summary']}")
    seconds = statistics.median(seconds for _, seconds in trials)
    print(f"bisect: exact in {sum(exact for exact, _ in trials)} of {runs}; median {seconds:.0f} s")


def _load(seed: int, parent: int) -> None:
    """Idles, computes or sweeps memory, changing at random every 0.2 to 3 seconds."""
    generator, block = random.Random(seed), bytearray(64 << 20)
    moods = [lambda: time.sleep(0.01), lambda: sum(range(100_000)), block.reverse]
    while os.getppid() == parent:
        mood, until = generator.choice(moods), time.monotonic() + generator.uniform(0.2, 3)
        while time.monotonic() < until:
            mood()


@contextlib.contextmanager
def _loaded() -> Iterator[None]:
    """One such process for each core."""
    spawn = multiprocessing.get_context("spawn")
    cores = range(os.cpu_count() or 1)
    loads = [spawn.Process(target=_load, args=(seed, os.getpid())) for seed in cores]
    for load in loads:
        load.start()
    try:
        yield
    finally:
        for load in loads:
            load.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=["gate", "bisect"])
    parser.add_argument("--runs", type=int)
    parser.add_argument("--without-asv", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, _loaded():
        project = make_project(Path(folder), "", SUITE)
        if arguments.trial == "gate":
            gate(project, arguments.runs or 20, not arguments.without_asv)
        else:
            bisect(project, arguments.runs or 10)
