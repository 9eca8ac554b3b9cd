import random

import pytest

from cudaops import pipeline_key


def _fields(rng):
    return [
        rng.randbytes(32),
        rng.randbytes(32),
        rng.randrange(2**40),
        tuple(rng.randrange(1, 1025) for _ in range(3)),
        tuple(rng.randrange(1, 2**31) for _ in range(3)),
    ]


def test_each_field_changes_the_key_in_2048_seeded_variants():
    rng = random.Random(0)
    keys = set()
    for _ in range(2048):
        fields, others = _fields(rng), _fields(rng)
        keys.add(pipeline_key(*fields))
        for at in range(5):
            keys.add(pipeline_key(*fields[:at], others[at], *fields[at + 1 :]))
    assert len(keys) == 2048 * 6


def test_bytes_cannot_move_between_fields():
    assert pipeline_key(b"ab", b"c", 1, 1, 1) != pipeline_key(b"a", b"bc", 1, 1, 1)
    assert pipeline_key(b"", b"", 1, 2, 3) != pipeline_key(b"", b"", 1, 3, 2)
    assert pipeline_key(b"", b"", 1, (2, 1), 3) != pipeline_key(b"", b"", 1, (1, 2), 3)


def test_an_extent_has_one_key_however_it_is_spelt():
    assert pipeline_key(b"", b"", 1, 8, [4]) == pipeline_key(b"", b"", 1, (8, 1, 1), (4, 1))


def test_another_process_gets_the_same_key(python):
    theirs = python("import cudaops; print(cudaops.pipeline_key(b'p', b'm', 9, 8, 2).hex())")
    assert theirs == pipeline_key(b"p", b"m", 9, 8, 2).hex()


@pytest.mark.parametrize("grid", [0, -1, 2**32, (), (1, 1, 1, 1), 1.5, "4"])
def test_an_impossible_grid_is_named(grid):
    with pytest.raises((TypeError, ValueError), match="grid"):
        pipeline_key(b"", b"", 1, 1, grid)
