import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from cudaops import OutputSlots


def _address(view):
    return np.frombuffer(view, np.uint8).ctypes.data


def test_a_slot_keeps_its_address_while_the_bytes_fit():
    slots = OutputSlots()
    slots.store([bytes(64)])
    address = _address(slots[0])
    for data in (b"a" * 64, b"b" * 3, b"c" * 64):
        slots.store([data])
        assert (_address(slots[0]), slots[0]) == (address, data)


def test_growing_leaves_an_old_view_readable():
    slots = OutputSlots()
    slots.store([b"old"])
    old = slots[0]
    slots.store([b"longer"])
    assert (old, slots[0]) == (b"old", b"longer")


def test_releasing_a_view_does_not_break_the_slot():
    slots = OutputSlots()
    slots.store([b"one"])
    slots[0].release()
    slots.store([b"two"])
    assert slots[0] == b"two"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.lists(st.binary(max_size=9), max_size=4), max_size=6))
def test_slots_hold_exactly_what_was_last_stored(history):
    slots = OutputSlots()
    for outputs in history:
        slots.store(outputs)
        assert (len(slots), list(slots)) == (len(outputs), outputs)
