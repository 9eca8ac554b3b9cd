"""A container's limits, as the two versions of cgroups show them."""

import pytest

from asvgate.measure.machine import limits

GIB = 1 << 30
STAT = "inactive_file {0}\ntotal_inactive_file {0}"


@pytest.fixture
def container(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MEMBERSHIP", tmp_path / "own")
    monkeypatch.setattr(limits, "CGROUPS", tmp_path)

    def lay_out(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return lay_out


@pytest.mark.parametrize(
    ("files", "workers"),
    [
        ({}, 64),
        ({"own": "0::/", "cpu.max": "max 100000", "memory.max": "max"}, 64),
        ({"own": "0::/", "cpu.max": "250000 100000"}, 2),
        ({"own": "0::/", "cpu.max": "50000 100000"}, 1),
        ({"own": "0::/pod/job", "pod/job/cpu.max": "max 1", "pod/cpu.max": "400000 100000"}, 4),
        (
            {"own": "3:cpu,cpuacct:/hidden", "cpu/cpu.cfs_quota_us": 6, "cpu/cpu.cfs_period_us": 2},
            3,
        ),
        ({"own": "3:cpu:/", "cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 2}, 64),
        (
            {
                "own": "0::/",
                "memory.max": 5 * GIB,
                "memory.current": 0,
                "memory.stat": STAT.format(0),
            },
            5,
        ),
    ],
)
def test_workers_fit_the_quota_and_the_memory(container, files, workers):
    container(files)
    assert limits.most_workers(64) == workers


def test_memory_is_short_near_the_limit_but_not_for_cached_files(container):
    files = {"memory/memory.limit_in_bytes": 1000, "memory/memory.usage_in_bytes": 999}
    container({"own": "4:memory:/", **files, "memory/memory.stat": STAT.format(9)})
    assert limits.free_memory() == pytest.approx(0.01)
