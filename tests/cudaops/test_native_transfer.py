"""transfer.c with CPU memory as the device, and a driver that records its calls."""

import ctypes

import numpy as np
import pytest

import cudaops
from tests.support.arrays import StandInBuffer, address_of

CONTEXT, THRESHOLD, FAULT, CAPTURING = 77, 64, 700, 66
Address, Status = ctypes.c_size_t, ctypes.POINTER(ctypes.c_int)


def _buffer(memory, device_id=0):
    return StandInBuffer(memory.ctypes.data, memory.nbytes, device_id, memory)


def _function(body, *types):
    return ctypes.CFUNCTYPE(ctypes.c_int, *types)(lambda *given: body(*given) or 0)


@pytest.fixture
def transfer(with_cpu_as_gpu):
    """The status and the calls made, or None if it was left to Python."""
    try_transfer = with_cpu_as_gpu("transfer").try_transfer

    def run(
        host,
        device,
        *,
        upload=True,
        stream=None,
        blocking=True,
        context=CONTEXT,
        status=0,
        pinned=False,
    ):
        calls = []

        def memcpy(name):
            def copy(target, source, nbytes, stream):
                ctypes.memmove(target, source, nbytes)
                calls.append((name, stream))
                return status

            return _function(copy, *[Address] * 4)

        def attributes(count, names, values, address):
            values[0][0] = pinned

        functions = [
            _function(lambda found: found.__setitem__(0, context), ctypes.POINTER(Address)),
            memcpy("download"),
            memcpy("upload"),
            _function(lambda on: calls.append(("sync", on)), Address),
            _function(lambda on, found: found.__setitem__(0, on == CAPTURING), Address, Status),
            _function(attributes, ctypes.c_uint, Status, ctypes.POINTER(Status), Address),
        ]
        constants = (
            {0: (CONTEXT, *map(address_of, functions))}.__getitem__,
            int,
            lambda on, owners: calls.append(("hold", on, len(owners))),
            lambda *given: calls.append(("stage", *given[2:])) or given[-1],
            THRESHOLD,
        )
        found = try_transfer(constants, host, device, stream, upload, blocking)
        assert bool(calls) == (found is not None)
        return None if found is None else (found, calls)

    return run


def test_bytes_go_each_way_on_the_stream_given(transfer):
    host, memory, back = np.arange(1, 9, dtype=np.uint8), np.zeros(9, np.uint8), np.zeros(2, "i4")
    device = _buffer(memory[:8])
    assert transfer(host, device) == (0, [("upload", 0), ("sync", 0)])
    assert transfer(back, device, upload=False, stream=9) == (0, [("download", 9), ("sync", 9)])
    assert (memory.tolist(), back.tobytes()) == ([*range(1, 9), 0], host.tobytes())


def test_either_side_may_be_a_view_of_a_tensor(transfer, torch):
    host, device = torch.arange(6.0).view(3, 2), torch.zeros(10, dtype=torch.bfloat16)
    assert transfer(host[1:], device[1:9])[0] == 0
    assert device.view(torch.int16).tolist() == [0, *host[1:].view(torch.int16).ravel(), 0]


def test_a_transfer_advances_the_version_of_the_tensor_that_it_writes(transfer, torch, monkeypatch):
    def native(constants, host, device, stream, upload, blocking):
        return transfer(host, device, upload=upload)[0]

    monkeypatch.setattr("cudaops.transfer._native", lambda: native)
    host, device = torch.ones(2), torch.zeros(2)
    cudaops.upload(host, device)
    assert (host._version, device._version) == (0, 1)
    cudaops.download(device, host)
    assert (host._version, device._version) == (1, 1)
    cudaops.download(device, np.zeros(1))


def test_what_a_running_copy_needs_is_held(transfer):
    host, device = np.zeros(1), _buffer(np.zeros(1))
    for stream, pinned, held in [(0, False, 1), (9, True, 2)]:
        _, calls = transfer(host, device, stream=stream, pinned=pinned, blocking=False)
        assert calls == [("upload", stream), ("hold", stream, held)]


def test_only_large_pageable_memory_is_offered_for_staging(transfer):
    host, device = np.zeros(8), _buffer(np.zeros(8))
    assert transfer(host, device) == (0, [("stage", 64, 0, True, True)])
    assert transfer(host, device, blocking=False)[1][1] == ("upload", 0)  # staging declines
    assert transfer(host, device, pinned=True) == (0, [("upload", 0), ("sync", 0)])


def test_a_fault_is_returned_and_not_waited_for(transfer):
    assert transfer(np.zeros(1), _buffer(np.zeros(1)), status=FAULT) == (FAULT, [("upload", 0)])


def test_anything_unusual_is_left_to_python(transfer, torch):
    host, device, tensor = np.zeros(2), _buffer(np.zeros(2)), torch.zeros(4)
    for unusual in [
        np.zeros(3),
        np.zeros(4)[::2],
        np.zeros((2, 2), np.float32, order="F"),
        np.zeros(2, object),
        np.zeros(2, ">f8"),
        np.zeros(1, [("name", object), ("value", float)]),
        torch.zeros(2, dtype=torch.complex64).conj(),
        torch._neg_view(tensor),
        torch.zeros(8)[::2],
        tensor.to("meta"),
        None,
    ]:
        assert transfer(unusual, device) is None, unusual
    for other in (host, _buffer(np.zeros(2), -1), _buffer(np.zeros(2), 1), torch.zeros(8)[::2]):
        assert transfer(host, other) is None, other
    assert transfer(np.zeros(0), _buffer(np.zeros(0))) is None
    assert transfer(host, device, stream=CAPTURING) is None
    assert transfer(np.frombuffer(bytes(16)), device, upload=False) is None
    for options in ({"stream": 9}, {"context": 0}, {"blocking": 1}):
        assert transfer(host, tensor, **options) is None, options
