"""The share of cases that recent commits of the project in the working folder would time.

Footprints are recorded once, on HEAD. Each commit that changes the package is then undone on top of
HEAD, its own lines winning any conflict, and the two are compared. Nothing is built again.
"""

import argparse
import statistics
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from asvgate.project.git import Git
from selection_twins import Twins, open_twins


def undone(git: Git, commit: str, name: str) -> bytes | None:
    """HEAD's file without what the commit did to it."""
    now, after, before = (git.read(each, name) for each in ("HEAD", commit, f"{commit}^"))
    if now is None or after is None or before is None:
        return None if now is None and after is not None else before
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, each) for each in ("now", "after", "before")]
        for path, content in zip(paths, (now, after, before), strict=True):
            path.write_bytes(content)
        merged = subprocess.run(
            ["git", "merge-file", "-p", "--theirs", *paths], capture_output=True
        )
    return merged.stdout or before


def main(twins: Twins, newest: str, count: int) -> None:
    git, always = twins.session.project.git, twins.drop_cases_without_a_footprint()
    total, shares = always + len(twins.cases), []
    log = git.run(
        "log",
        "--first-parent",
        "--format=%H",
        f"-{count}",
        newest,
        "--",
        *twins.builds[0].installed,
    )
    for commit in log.split():
        names = git.run("diff", "--name-only", "--no-renames", "-z", f"{commit}^", commit)
        with twins.edited({n: undone(git, commit, n) for n in names.split("\0") if n}):
            reached = [each for each in twins.reached().values() if each]
        shares.append((always + len(reached)) / total)
        usual = Counter(str(each[-1]) for each in reached).most_common(1)
        print(f"{commit[:8]} {len(reached):4} {usual[0][0] if usual else ''}", flush=True)
    none = sum(share == always / total for share in shares)
    print(f"{len(shares)} commits, {total} cases, {always} of them with no footprint.")
    print(f"Mean share timed: {statistics.fmean(shares):.1%}. {none} commits reach no other case.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-b", "--bench", action="append", default=[])
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("newest", nargs="?", default="HEAD", help="the last commit to replay")
    arguments = parser.parse_args()
    with open_twins(arguments.bench) as opened:
        main(opened, arguments.newest, arguments.commits)
