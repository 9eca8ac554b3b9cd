"""The addresses of measured processes."""

import subprocess

import pytest

from asvgate.actions.pairs.comparison import build_both
from asvgate.measure.parents import Order, Source
from asvgate.measure.processes import end_all
from asvgate.measure.session import open_session
from asvgate.project.project import Project

SUITE = """
import mmap, os, pathlib, subprocess, ctypes, toy

def track_it():
    mapped = ctypes.addressof(ctypes.c_char.from_buffer(mmap.mmap(-1, 1 << 24)))
    child = subprocess.check_output(["cat", "/proc/self/personality"], text=True).strip()
    print(os.environ["PYTHONHASHSEED"], mapped, child, file=open({log!r}, "a"))
    return 1
"""


def test_a_pair_shares_its_addresses_and_other_pairs_and_its_children_do_not(toy):
    if subprocess.run(["sh", "-c", "setarch -R true"]).returncode:
        pytest.skip("this system does not let a program's addresses be fixed")
    log = toy.scratch / "log"
    toy.commit(library="", suite=SUITE.format(log=str(log)))

    assert toy.judge("compare", "HEAD").verdicts == {"suite.track_it": "same"}

    lines = [tuple(line.split()) for line in log.read_text().splitlines()]
    assert (len(lines), len(set(lines))) == (8, 4)
    assert len({mapped for _, mapped, _ in lines}) > 2
    assert {int(child, 16) for *_, child in lines} == {0}


@pytest.mark.parametrize("fresh", [(True, False), (False, True)])
def test_a_new_interpreter_and_a_fork_of_one_origin_are_two_processes(toy, fresh):
    commit = toy.commit_costs(a=1)
    toy.enter()
    with open_session(Project.load(toy.path / "asv.conf.json")) as session:
        build, _ = build_both(session, session.environments[0], commit, commit)
        sources = {0: Source(build, session.suite, ("",))}
        groups = session.parents.workers([Order(sources, 0, 0, each) for each in fresh])
        workers = {group[0] for group in groups}
        assert [worker.ending for worker in workers] == [None, None]
        end_all(workers)
