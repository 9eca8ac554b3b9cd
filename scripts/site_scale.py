"""Times `asvgate publish` against `asv publish` on the history that history_scale.py generates.

    python scripts/site_scale.py [--commits 2000] [--series 200] [--noise 0.03] [--keep DIR]

The two commands run at once on one core (so Linux only), because a shared host's speed can change
between two runs by more than the commands differ. Their CPU times include their child processes.

The newest commit is held back at first, and then published alone. With Chromium on the PATH, it
also times the heaviest pages, from the request until all that is on the screen is drawn.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from asvgate.output.site.swap import MANIFEST
from asvgate.project.git import Git
from history_scale import generate, measure

_DRAWN = """() => new Promise((resolve) => {
  const isWaiting = (each) => each.getBoundingClientRect().top < innerHeight;
  const look = () => {
    const blank = document.querySelectorAll(":is(.plot, .sparkline, #differences, #results):empty");
    if ([...blank].some(isWaiting)) requestAnimationFrame(look);
    else requestAnimationFrame(() => resolve(performance.now()));
  };
  look();
})"""


def contents(site: Path) -> dict[str, bytes]:
    names = [MANIFEST, *(site / MANIFEST).read_text().split()]
    return {name: (site / name).read_bytes() for name in names}


def cpu_seconds(root: Path, *commands: str) -> list[float]:
    """Run the commands at once on one core, so that a change in its speed affects them alike."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    lines = [[sys.executable, "-m", *each.split()] for each in commands]
    jobs = [subprocess.Popen(line, cwd=root, stdout=subprocess.DEVNULL) for line in lines]
    os.sched_setaffinity(0, cores)
    seconds = []
    for job in jobs:
        _, status, usage = os.wait4(job.pid, 0)
        job.returncode = os.waitstatus_to_exitcode(status)
        seconds.append(usage.ru_utime + usage.ru_stime)
    for command, job in zip(commands, jobs, strict=True):
        if job.returncode:
            sys.exit(f"`{command}` exited with status {job.returncode}.")
    return seconds


def time_publishing(root: Path) -> None:
    git = Git(root)
    tip = git.resolve("main")
    (newest,) = root.glob(f"results/*/{tip[:8]}*")
    held = newest.rename(root / newest.name)
    git.run("update-ref", "refs/heads/main", f"{tip}^")
    plain, ours = cpu_seconds(root, "asv publish -o plain", "asvgate publish -o site")
    print(f"  asv publish      {plain:.1f} s of CPU")
    print(f"  asvgate publish  {ours:.1f} s of CPU, {ours / plain:.2f} times as much")
    before = contents(root / "site")
    held.rename(newest)
    git.run("update-ref", "refs/heads/main", tip)
    print("  one commit later", measure(root, "asvgate", "publish", "-o", "site", "--no-explorer"))
    after = contents(root / "site")
    changed = sum(before.get(name) != content for name, content in after.items())
    size = sum(map(len, after.values())) / 1e6
    print(f"  our {len(after)} files take {size:.1f} MB, and that commit wrote {changed} of them")


def time_pages(site: Path, chromium: str, oldest: str) -> None:
    def largest(pattern: str) -> str:
        return str(max(site.glob(pattern), key=lambda path: path.stat().st_size).relative_to(site))

    names = ["index.html", "findings.html", "commits.html", f"compare.html?base={oldest}"]
    names += ["search.html?q=time", "machines/m/index.html"]
    names += [largest("machines/m/suite*"), largest("commits/*")]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_page()
        meter = page.context.new_cdp_session(page)
        for name in names:
            # Neither the browser's start nor the last page's work is this page's.
            page.goto((site / "terms.html").as_uri())
            page.wait_for_timeout(1000)
            meter.send("Performance.enable", {"timeDomain": "threadTicks"})
            page.goto(f"{site.as_uri()}/{name}")
            seconds = page.evaluate(_DRAWN) / 1000
            metrics = meter.send("Performance.getMetrics")["metrics"]
            meter.send("Performance.disable")
            busy = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
            print(f"  {seconds:.2f} s ({busy:.2f} s of the main thread's CPU)  {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=2000)
    parser.add_argument("--series", type=int, default=200)
    parser.add_argument("--noise", type=float, default=0.03)
    parser.add_argument("--keep", type=Path, help="a new folder, in which to leave it all")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.keep or Path(scratch, "project")).resolve()
        root.mkdir()
        generate(root, options.commits, options.series, options.noise)
        print(f"{options.commits} commits x {options.series} series")
        time_publishing(root)
        if chromium := shutil.which("chromium"):
            time_pages(root / "site", chromium, Git(root).commits("main")[0][:8])


if __name__ == "__main__":
    main()
