"""transfer.c with CPU memory as the device, and a driver that records its calls."""

import ctypes
from dataclasses import dataclass

import numpy as np
import pytest

DLPACK_CPU, CONTEXT, LIMIT, FAULT = 1, 77, 64, 700
Address = ctypes.c_size_t


@dataclass
class Buffer:
    memory: np.ndarray
    device_id: int = 0

    def __post_init__(self):
        self.handle, self.size = self.memory.ctypes.data, self.memory.nbytes


@pytest.fixture(scope="module")
def transfer(extension):
    """The status and the driver's calls, or None if it was left to Python."""
    try_transfer = extension("transfer").try_transfer

    def run(host, device, *, upload=True, stream=None, blocking=True, context=CONTEXT, status=0):
        calls = []

        def memcpy(name):
            @ctypes.CFUNCTYPE(ctypes.c_int, *[Address] * 4)
            def copy(target, source, nbytes, stream):
                ctypes.memmove(target, source, nbytes)
                calls.append((name, stream))
                return status

            return copy

        @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(Address))
        def get_context(found):
            found[0] = context
            return 0

        sync = ctypes.CFUNCTYPE(ctypes.c_int, Address)(lambda on: calls.append(("sync", on)) or 0)
        functions = [get_context, memcpy("download"), memcpy("upload"), sync]
        driver = {0: (CONTEXT, *(ctypes.cast(each, ctypes.c_void_p).value for each in functions))}
        constants = (np.ndarray, Buffer, DLPACK_CPU, LIMIT, driver.__getitem__)
        found = try_transfer(constants, host, device, stream, upload, blocking)
        assert bool(calls) == (found is not None)
        return None if found is None else (found, calls)

    return run


def test_bytes_go_each_way_on_the_stream_given(transfer):
    host, memory, back = np.arange(1, 9, dtype=np.uint8), np.zeros(9, np.uint8), np.zeros(2, "i4")
    device = Buffer(memory[:8])
    assert transfer(host, device) == (0, [("upload", 0), ("sync", 0)])
    assert transfer(back, device, upload=False, stream=9, blocking=False) == (0, [("download", 9)])
    assert (memory.tolist(), back.tobytes()) == ([*range(1, 9), 0], host.tobytes())


def test_either_side_may_be_a_view_of_a_tensor(transfer, torch):
    host, device = torch.arange(6.0).view(3, 2), torch.zeros(10, dtype=torch.bfloat16)
    assert transfer(host[1:], device[1:9])[0] == 0
    assert device.view(torch.int16).tolist() == [0, *host[1:].view(torch.int16).ravel(), 0]


def test_a_fault_is_returned_and_not_waited_for(transfer):
    assert transfer(np.zeros(1), Buffer(np.zeros(1)), status=FAULT) == (FAULT, [("upload", 0)])


def test_anything_unusual_is_left_to_python(transfer, torch):
    host, device, tensor = np.zeros(2), Buffer(np.zeros(2)), torch.zeros(4)
    for unusual in [
        np.zeros(3),
        np.zeros(4)[::2],
        np.zeros((2, 2), np.float32, order="F"),
        np.zeros(2, object),
        np.zeros(1, [("name", object), ("value", float)]),
        torch.zeros(2, dtype=torch.complex64).conj(),
        torch._neg_view(tensor),
        torch.zeros(8)[::2],
        tensor.to("meta"),
        None,
    ]:
        assert transfer(unusual, device) is None, unusual
    for other in (host, Buffer(np.zeros(2), -1), Buffer(np.zeros(2), 1), torch.zeros(8)[::2]):
        assert transfer(host, other) is None, other
    for size in (0, LIMIT):
        assert transfer(np.zeros(size, np.uint8), Buffer(np.zeros(size, np.uint8))) is None
    assert transfer(np.frombuffer(bytes(16)), device, upload=False) is None
    for options in ({"stream": 9}, {"context": 0}, {"blocking": 1}):
        assert transfer(host, tensor, **options) is None, options
