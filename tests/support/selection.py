"""Edits to a toy project, and the cases that `compare --dry-run` would time after them."""

from asvgate import api


def start(toy, files):
    for name, text in files.items():
        toy.write(name, text)
    toy.selects = True
    toy.enter()
    return toy.commit()


def edit(toy, base, name, old, new):
    toy.git("checkout", "-qB", "main", base)
    path = toy.path / name
    text = path.read_text() if path.exists() else ""
    assert old is None or old in text
    toy.write(name, f"{text}\n{new}\n" if old is None else text.replace(old, new, 1))
    return toy.commit()


def reached(base, head="HEAD"):
    """The last word of each name, and whether that is all of them."""
    cases = api.compare(base, head, dry_run=True).cases
    timed = [case.name for case in cases if case.verdict not in ("unaffected", "removed")]
    return {name.rpartition("_")[2] for name in timed}, len(timed) == len(cases)
