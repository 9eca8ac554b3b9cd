import pytest

from asvgate.model.units import is_rate, with_direction

RATES = """GB/s; it/s; ops/sec; rows/second; rows / Second; items per second; items_per_sec; MB/S;
tokens/s/GPU; calls-per-second; ops/ms; jobs/min; rows/hour; 1/s; s^-1; s⁻¹; Hz; kHz; FLOPS; gflops;
TFLOP/s; TFLOPs/s; TOPS; IOPS; MBps; Gbps; MiBps; fps; QPS; instructions/cycle; GB/s (effective)"""
AMOUNTS = """seconds; bytes; unit; s; ps; s/it; ms/op; seconds per call; bytes/sample; cycles/byte;
ops; FLOPs; GFLOPs; steps; loops; eps; allocations/step; ms per sample; percent; %; bytes/hit"""


@pytest.mark.parametrize(
    ("units", "expected"), [(RATES, True), (AMOUNTS, False)], ids=["yes", "no"]
)
def test_a_rate_is_known_however_it_is_spelt(units, expected):
    assert [unit for unit in map(str.strip, units.split(";")) if is_rate(unit) != expected] == []


@pytest.mark.parametrize("unit", ["ms", "GB/s", "unit", "score (Higher is better)"])
@pytest.mark.parametrize("is_higher", [False, True])
def test_a_unit_states_its_direction_only_where_its_name_misleads(unit, is_higher):
    stated = with_direction(unit, is_higher)
    assert is_rate(stated) == is_higher
    assert (stated == unit) == (is_rate(unit) == is_higher)
