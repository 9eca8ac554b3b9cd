"""Makes random edits to the project in the working folder, and checks the selection on each.

A witness calls each case once, and notes its calls, its functions' plain values and its result. No
case in which those differ after an edit may be `unaffected`. Nothing is timed or built again.
"""

import argparse
import ast
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from asvgate.judge.reach.outline import outline_of
from asvgate.measure.parents import Order, Source
from asvgate.measure.processes import Process, end_all
from asvgate.model.cases import Case
from asvgate.model.samples import Failure
from asvgate.runners.messages import Open, Probe
from selection_twins import Twins, open_twins

_WITNESS = Path(__file__).with_name("selection_witness.py")
_WRAPPER = ast.parse("lambda f: lambda *a, **k: f(*a, **k)", mode="eval").body

Edit = tuple[str, int, Callable[[], object]]
"""Its kind, its line, and what makes it."""


def edits_of(body: list[ast.stmt], ran: set[str], scope: str = "") -> Iterator[Edit]:
    """Of the functions that ran, their classes, and the constants beside them."""
    for node in body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and "__all__" not in ast.unparse(node):
            yield from _constants("class attribute" if scope else "constant", node.value)
        elif isinstance(node, ast.ClassDef) and any(n.startswith(f"{node.name}.") for n in ran):
            yield from edits_of(node.body, ran, f"{node.name}.")
            if node.bases:
                yield "base class", node.lineno, node.bases.pop
        elif isinstance(node, ast.FunctionDef) and scope + node.name in ran:
            yield from _constants("default", *node.args.defaults, *node.args.kw_defaults)
            yield from _constants("body", *node.body[bool(ast.get_docstring(node)) :])
            yield "decorator", node.lineno, partial(node.decorator_list.append, _WRAPPER)
            if node.decorator_list:
                yield "decorator", node.lineno, node.decorator_list.pop
            if scope:
                yield "removed method", node.lineno, partial(setattr, node, "name", "_gone")


def _constants(kind: str, *nodes: ast.AST | None) -> Iterator[Edit]:
    for node in (each for top in filter(None, nodes) for each in ast.walk(top)):
        if isinstance(node, ast.Constant) and isinstance(old := node.value, int | float | str):
            new = (
                not old if isinstance(old, bool) else old + "x" if isinstance(old, str) else old + 1
            )
            yield kind, node.lineno, partial(setattr, node, "value", new)


def witness(twins: Twins, cases: list[Case]) -> dict[Case, dict[str, Any]]:
    """One after the other, in new processes. One that fails has only its reason."""
    workers: dict[Source, Process] = {}
    session, build, found = twins.session, twins.builds[0], {}
    roots = {
        str(p): name for name, built in build.installed.items() for p in (built, twins.tree / name)
    }
    for case in cases:
        task = session.discovery.task(build, session.suite, case)
        if task.source not in workers or workers[task.source].ending:
            workers[task.source] = session.parents.workers([Order({0: task.source}, 0, 0)])[0][0]
        choice, folder = task.choice(task.found, False), tempfile.mkdtemp(dir=session.scratch)
        probe = Probe(Open(choice, folder, 0.0), {"roots": roots}, str(_WITNESS))
        reply = workers[task.source].ask(probe, 60)
        found[case] = {"failure": reply.reason} if isinstance(reply, Failure) else reply.probed
    end_all(workers.values())
    session.parents.close()
    return found


def differs_alone(twins: Twins, case: Case, edited: dict[str, bytes]) -> bool:
    """What an earlier case leaves in a cache can change a later one that the edit does not."""
    first, second = (witness(twins, [case])[case].get("digests", {}).items() for _ in range(2))
    with twins.edited(edited):
        return not first & second <= witness(twins, [case])[case].get("digests", {}).items()


def main(twins: Twins, count: int, generator: random.Random, only: list[int]) -> bool:
    twins.drop_cases_without_a_footprint()
    first, second = (witness(twins, twins.cases) for _ in range(2))
    digests = {c: [each[c].get("digests", {}).items() for each in (first, second)] for c in first}
    steady = {case: one & other for case, (one, other) in digests.items()}
    print(f"Steady parts: {dict(Counter(name for each in steady.values() for name, _ in each))}")
    # Code that most cases run would leave few to be missed.
    users = Counter(
        (file, name) for case in twins.cases for file, name in first[case].get("ran", ())
    )
    ran: dict[str, set[str]] = {}
    for file, name in (each for each in users if users[each] <= len(twins.cases) / 2):
        ran.setdefault(file, set()).add(name)
    # This Python may not know the syntax of all of them.
    ran = {
        file: names for file, names in ran.items() if outline_of((twins.tree / file).read_bytes())
    }
    totals = Counter[str]()
    for number in range(count):
        trees = {file: ast.parse((twins.tree / file).read_bytes()) for file in sorted(ran)}
        edits = [(file, *each) for file in trees for each in edits_of(trees[file].body, ran[file])]
        wanted = generator.choice(sorted({each[1] for each in edits}))
        file, kind, line, make = generator.choice([each for each in edits if each[1] == wanted])
        make()
        if only and number not in only:
            continue
        with twins.edited(edited := {file: ast.unparse(trees[file]).encode()}):
            reached = twins.reached()
            spared = [case for case in twins.cases if not reached[case]]
            timed = [case for case in twins.cases if reached[case]]
            seen = witness(twins, twins.cases) if spared else {}
        changed = [c for c in seen if not steady[c] <= seen[c].get("digests", {}).items()]
        missed = [case for case in changed if case in spared and differs_alone(twins, case, edited)]
        totals.update(timed=len(timed), spared=len(spared), missed=len(missed))
        totals.update(changed=len(changed), watched_edits=bool(seen))
        why = reached[timed[0]][-1:] if timed else ()
        print(f"{number} {kind} at {file}:{line} reaches {len(timed)}", *why, sep="; ", flush=True)
        for case in missed[:3]:
            print(f"  MISSED {case.name} {seen[case].get('failure', '')}")
    print(f"{count} edits, {len(twins.cases)} cases: {dict(totals)}")
    return not totals["missed"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-b", "--bench", action="append", default=[])
    parser.add_argument("--edits", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", type=int, nargs="*", help="these edits alone, by number")
    arguments = parser.parse_args()
    with open_twins(arguments.bench, one_each=True) as opened:
        is_sound = main(opened, arguments.edits, random.Random(arguments.seed), arguments.only)
    sys.exit(not is_sound)
