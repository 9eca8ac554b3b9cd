"""Times a verdict on 300 cases, of which a change reaches five, beside `asv continuous`."""

import tempfile
from pathlib import Path

from gate_suites import make_project, many_modules


def main(folder: Path) -> None:
    project, files = make_project(folder, "", ""), many_modules()
    base, source = project.commit(files), files["work/m07.py"]
    comment = project.commit({"work/m07.py": f"# A comment.\n{source}"})
    slower = project.commit({"work/m07.py": source.replace("range(turns)", "range(2 * turns)")})
    project.asvgate("compare", base, slower, "-b", "^$")  # It only builds.
    runs = {"no footprints cached": slower, "footprints cached": slower, "only a comment": comment}
    ours = {title: project.asvgate("compare", base, head) for title, head in runs.items()}
    project.run("asv", "machine", "--yes")
    theirs = project.asv_continuous(base, slower).seconds
    print(f"asv continuous: {theirs:.0f} s")
    for title, trial in ours.items():
        sooner = f"{trial.seconds:.1f} s, {theirs / trial.seconds:.1f} times sooner"
        print(f"{title}: {sooner}. {trial.verdict['summary']} {trial.verdict['seconds']}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
