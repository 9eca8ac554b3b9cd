"""Which device is ours, with NVML's answers scripted."""

from dataclasses import dataclass, field
from types import SimpleNamespace

import pynvml
import pytest

from asvgate.measure.machine.gpu import find_gpu
from asvgate.measure.machine.identity import Hardware, require_model
from asvgate.model.errors import CannotMeasure

A100 = "NVIDIA A100-SXM4-40GB"


@dataclass
class Device:
    name: str
    uuid: str
    slices: list = field(default_factory=list)
    direct: int = 0
    clients: int = 0


@pytest.fixture
def cards(monkeypatch, tmp_path):
    slices = [Device(f"{A100} MIG 3g.20gb", "MIG-aa11"), Device(A100, "MIG-bb22")]
    cards = [Device(A100, "GPU-12ab"), Device("NVIDIA L4", "GPU-12cd")]
    cards.append(Device(A100, "GPU-9900", slices))

    def one(found):
        for each in found:
            return each
        raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_FOUND)

    answers = {
        "Count": lambda: len(cards),
        "HandleByIndex": lambda index: one(cards[index:]),
        "HandleByUUID": lambda uuid: one(d for d in cards + slices if d.uuid == uuid),
        "Name": lambda device: device.name,
        "UUID": lambda device: device.uuid,
        "MigMode": lambda device: [int(bool(device.slices))] * 2,
        "MaxMigDeviceCount": lambda device: 7,
        "MigDeviceHandleByIndex": lambda device, index: one(device.slices[index:]),
        "DeviceHandleFromMigDeviceHandle": lambda d: one(c for c in cards if d in c.slices),
        "Attributes": lambda device: SimpleNamespace(multiprocessorCount=14),
        "ComputeMode": lambda device: pynvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS,
        "ComputeRunningProcesses": lambda device: [None] * device.direct,
        "MPSComputeRunningProcesses": lambda device: [None] * device.clients,
    }
    for name in dir(pynvml):
        if name.startswith(("nvmlDeviceGet", "nvmlSystemGet")):
            answer = answers.get(name.removeprefix("nvmlDeviceGet"), lambda *_: one([]))
            monkeypatch.setattr(pynvml, name, answer)
    monkeypatch.setattr(pynvml, "nvmlInit", lambda: None)
    monkeypatch.setenv("CUDA_MPS_PIPE_DIRECTORY", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setenv("ASVGATE_PIN", "1")
    return cards


@pytest.mark.parametrize(
    ("visible", "uuid"),
    [
        ("1,0", "GPU-12cd"),
        ("GPU-12cd", "GPU-12cd"),
        ("GPU-12c,GPU-12a", "GPU-12cd"),
        ("GPU-12", None),
        ("GPU-77", None),
        ("-1", None),
        ("2", "MIG-aa11"),
        ("GPU-99", "MIG-aa11"),
        ("MIG-bb", "MIG-bb22"),
    ],
)
def test_the_device_is_the_one_that_cuda_would_take(cards, monkeypatch, visible, uuid):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    gpu = find_gpu()
    assert (gpu and gpu.facts()["gpu_uuid"]) == uuid


@pytest.mark.parametrize(("visible", "ending"), [("2", "3g.20gb"), ("MIG-bb22", "14-SMs")])
def test_a_slice_is_a_machine_of_its_own(cards, monkeypatch, visible, ending):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    hardware = Hardware.detect()
    assert hardware.name == f"NVIDIA-A100-SXM4-40GB-MIG-{ending}"
    require_model(hardware, f"MIG {ending}")
    with pytest.raises(CannotMeasure, match="a slice of a card"):
        require_model(hardware, "A100")


@pytest.mark.parametrize("kind", ["Event", "Throttle"])
def test_throttles_are_read_by_either_name_and_no_answer_is_not_taken_for_none(
    cards, monkeypatch, kind
):
    assert find_gpu().throttles() is None
    for bits, causes in ((0x05, []), (0x64, ["heat"])):
        answer = lambda device, bits=bits: bits  # noqa: E731
        monkeypatch.setattr(pynvml, f"nvmlDeviceGetCurrentClocks{kind}Reasons", answer)
        assert find_gpu().throttles() == causes


def test_nothing_needs_the_functions_that_cuda_14_removes(cards, monkeypatch):
    for name in ("ApplicationsClock", "CurrentClocksThrottleReasons"):
        monkeypatch.delattr(pynvml, f"nvmlDeviceGet{name}", raising=False)
    gpu = find_gpu()
    assert (gpu.facts()["gpu_uuid"], gpu.throttles()) == ("GPU-12ab", None)


def test_the_multi_process_service_is_a_condition_and_its_clients_are_counted(
    cards, monkeypatch, tmp_path
):
    gpu = find_gpu()
    cards[0].direct = 1
    assert (gpu.facts()["cuda_mps"], gpu.process_count(), gpu.is_exclusive()) == ("off", 1, True)

    (tmp_path / "control").touch()
    assert (gpu.facts()["cuda_mps"], gpu.process_count(), gpu.is_exclusive()) == ("100%", 0, False)
    cards[0].clients = 3
    assert gpu.process_count() == 3

    require_model(Hardware.detect(), "A100")
    monkeypatch.setenv("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "25")
    with pytest.raises(CannotMeasure, match="grants 25%"):
        require_model(Hardware.detect(), "A100")
