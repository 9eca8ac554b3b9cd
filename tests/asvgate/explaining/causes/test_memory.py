from asvgate.explaining.traces import Allocator, Trace
from asvgate.model.explanation import MemoryChange
from asvgate.model.verdicts import Verdict
from tests.support.traces import explanation_of


def allocating(first_line, **sizes):
    lines = enumerate(sizes.items(), first_line)
    return Trace(memory={Allocator("ops.py", n, c, "ops.f", True): s for n, (c, s) in lines})


BEFORE, AFTER = allocating(1, kept=9000, old=1000), allocating(11, kept=9040, edited=5096)


def test_a_line_that_only_moved_is_left_out_and_an_edited_one_is_set_against_its_old_self():
    found = explanation_of(BEFORE, AFTER, (10_000, 14_136), unit="bytes")
    assert found.summary == "Each call now allocates 4 KiB more, from ops.f (ops.py:12)."
    assert found.memory == (MemoryChange("ops.py", 12, "edited", 1000, 5096),)


def test_memory_follows_the_verdict():
    smaller = explanation_of(AFTER, BEFORE, (14_136, 10_000), Verdict.FASTER, "bytes")
    assert "allocates 4 KiB less" in smaller.summary
    assert explanation_of(BEFORE, AFTER, (10_000, 10_010), Verdict.SAME, "bytes").memory == ()
