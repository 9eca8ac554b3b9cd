import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cudaops.scalars import Kind, encode, is_scalar


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        (True, Kind.BOOL, np.bool_(True)),
        (-2, Kind.SIGNED, np.int16(-2)),
        (2**32 - 1, Kind.UNSIGNED, np.uint32(2**32 - 1)),
        (-(2**63), Kind.SIGNED, np.int64(-(2**63))),
        (2**63, Kind.POINTER, np.uint64(2**63)),
        (1.5, Kind.FLOAT, np.float16(1.5)),
        (0.1, Kind.FLOAT, np.float32(0.1)),
        (0.1, Kind.FLOAT, np.float64(0.1)),
        (2, Kind.FLOAT, np.float16(2)),
        (True, Kind.FLOAT, np.float32(1)),
        (-(2**70), Kind.FLOAT, np.float64(-(2.0**70))),
        (2, Kind.BFLOAT16, np.uint16(0x4000)),
        (1 + 2**-8, Kind.BFLOAT16, np.uint16(0x3F80)),
        (1 + 2**-8 + 2**-40, Kind.BFLOAT16, np.uint16(0x3F81)),
        (-1e-60, Kind.BFLOAT16, np.uint16(0x8000)),
        (math.inf, Kind.BFLOAT16, np.uint16(0x7F80)),
        (math.nan, Kind.BFLOAT16, np.uint16(0x7FC0)),
        (np.complex64(1 + 2j), Kind.STRUCT, np.complex64(1 + 2j)),
        (np.uint16(0x3C00), Kind.FLOAT, np.float16(1)),
        (np.float16(1), Kind.UNSIGNED, np.uint16(0x3C00)),
    ],
)
def test_a_number_takes_the_type_of_its_parameter(value, kind, expected):
    assert encode(value, kind, expected.itemsize) == expected.tobytes()


@settings(derandomize=True, deadline=None)
@given(st.floats(-(2.0**127), 2.0**127, width=32))
def test_a_bfloat16_is_rounded_as_ml_dtypes_rounds_it(value):
    expected = pytest.importorskip("ml_dtypes").bfloat16(value)
    assert encode(value, Kind.BFLOAT16, 2) == expected.tobytes()


@pytest.mark.parametrize(
    ("value", "kind", "size"),
    [
        (2**32, Kind.UNSIGNED, 4),
        (-1, Kind.UNSIGNED, 4),
        (2**31, Kind.SIGNED, 4),
        (-129, Kind.SIGNED, 1),
        (2, Kind.BOOL, 1),
        (1e300, Kind.FLOAT, 4),
        (70_000, Kind.FLOAT, 2),
        (2**1024, Kind.FLOAT, 8),
        (3.4e38, Kind.BFLOAT16, 2),
    ],
)
def test_a_number_that_does_not_fit_is_not_truncated(value, kind, size):
    with pytest.raises(ValueError, match="does not fit"):
        encode(value, kind, size)


@pytest.mark.parametrize(
    ("value", "kind", "size", "message"),
    [
        (np.float64(1), Kind.FLOAT, 4, "has 8 bytes, the parameter 4"),
        (np.int32(1), Kind.SIGNED, 8, "has 4 bytes, the parameter 8"),
        (np.int64(1), Kind.FLOAT, 8, "a 64-bit float, not a NumPy int64"),
        (np.complex64(1), Kind.FLOAT, 8, "not a NumPy complex64"),
        (np.float32(1), Kind.SIGNED, 4, "a signed 32-bit integer, not a NumPy float32"),
        (np.float16(1), Kind.BFLOAT16, 2, "a bfloat16, not a NumPy float16"),
        (1.0, Kind.SIGNED, 4, "pass an int"),
        (1.0, Kind.POINTER, 8, "a pointer, and 1.0 is a float"),
        (1.0, Kind.STRUCT, 8, "pass a NumPy or ml_dtypes scalar"),
        (1, Kind.STRUCT, 1, "pass a NumPy or ml_dtypes scalar"),
    ],
)
def test_a_number_of_another_type_is_refused(value, kind, size, message):
    with pytest.raises(TypeError, match=message):
        encode(value, kind, size)


def test_ml_dtypes_scalars_fill_only_their_own_floats():
    ml_dtypes = pytest.importorskip("ml_dtypes")
    assert encode(ml_dtypes.bfloat16(1), Kind.BFLOAT16, 2) == b"\x80\x3f"
    assert encode(ml_dtypes.float8_e4m3fn(1), Kind.STRUCT, 1) == b"\x38"
    with pytest.raises(TypeError, match="a 16-bit float, not a NumPy bfloat16"):
        encode(ml_dtypes.bfloat16(1), Kind.FLOAT, 2)


def test_records_and_strings_are_no_numbers():
    values = [1, 1.0, np.True_, np.float16(1), np.zeros(1, "u1,u1")[0], np.str_("1"), np.zeros(())]
    assert list(map(is_scalar, values)) == [True] * 4 + [False] * 3
