"""Times `asvgate compare` beside `asv continuous`, on identical code in warm environments."""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from gate_suites import SUITES, make_project
from gate_trials import Scratch


def ours(project: Scratch, arguments: list[str], runs: int) -> float:
    seconds = []
    for _ in range(runs):
        seconds.append((trial := project.asvgate("compare", *arguments)).seconds)
        if not (pairs := [case["pairs"] for case in trial.verdict["cases"]]):
            sys.exit(f"asvgate gave no verdict:\n{trial.printed}")
        print(
            f"asvgate: {trial.seconds:.1f} s, {trial.megabytes:.0f} MB, "
            f"{statistics.mean(pairs):.1f} pairs a case and {max(pairs)} at most. "
            f"{trial.verdict['summary']} {trial.printed.splitlines()[-1]}",
            flush=True,
        )
    return statistics.median(seconds)


def theirs(project: Scratch, commits: list[str]) -> float:
    project.run("asv", "machine", "--yes")
    project.run("asv", "setup")
    trial = project.asv_continuous(*commits)
    print(f"asv: {trial.seconds:.1f} s, exit {trial.status}", flush=True)
    return trial.seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog="The rest goes to compare.")
    parser.add_argument("suite", help=f"{', '.join(SUITES)}, or the folder of a project")
    parser.add_argument("--commits", nargs=2, default=["HEAD~1", "HEAD"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--asv", choices=["first", "last", "never"], default="last")
    given, rest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(Path(given.suite).absolute())
        if given.suite in SUITES:
            scratch = make_project(Path(folder), *SUITES[given.suite])
            scratch.commit({})
        options = [*given.commits, "--force", *rest]
        scratch.asvgate("compare", *given.commits, "--force", "-b", "^$")  # It only builds.
        asv = theirs(scratch, given.commits) if given.asv == "first" else 0
        gate = ours(scratch, options, given.runs)
        if asv := theirs(scratch, given.commits) if given.asv == "last" else asv:
            print(f"asvgate is {asv / gate:.2f} times sooner")
