"""bound.py and bound.c together, with CPU tensors and a function that records the launch."""

import ctypes
import struct
import weakref
from contextlib import nullcontext

import pytest

pytest.importorskip("cuda.core")

from cudaops import arguments, bound, device_arrays, ordering
from cudaops.packet import Packet
from cudaops.scalars import Kind
from tests.support.arrays import address_of


def _block(extra):
    """The parameters that the driver finds in `extra`."""
    first, start, second, size, end = (ctypes.c_size_t * 5).from_address(extra)
    assert (first, second, end) == (1, 2, 0)
    return ctypes.string_at(start, ctypes.c_size_t.from_address(size).value)


@pytest.fixture
def bind(with_cpu_as_gpu, monkeypatch, torch):
    """Binds one tensor. Calling the result gives who launched it, on what stream and address."""
    extension, current = with_cpu_as_gpu("bound"), with_cpu_as_gpu.current
    by_c, by_python = [], []

    @ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_size_t] * 4)
    def launch(config, function, parameters, extra):
        *shape, stream, _, attributes = struct.unpack("7I2PI", ctypes.string_at(config, 52))
        by_c.append(((function, shape, attributes, parameters), stream, _block(extra)))
        return 0

    def describe(tensor):
        array = device_arrays._from_tensor(tensor)
        array.device = 0
        return array

    def send(packet, stream):
        by_python.append(("python", stream, int.from_bytes(_block(packet.extra), "little")))

    for module in (bound, device_arrays, ordering):
        monkeypatch.setattr(module, "torch_stream", lambda device: current.torch)
        monkeypatch.setattr(module, "capture_on", lambda stream: None)
    monkeypatch.setattr(arguments, "as_device_array", describe)
    monkeypatch.setattr(ordering, "follow", lambda *streams: None)
    monkeypatch.setattr(bound, "on_device", lambda device: nullcontext())
    monkeypatch.setattr(bound, "driver_function", lambda name: address_of(launch))
    monkeypatch.setattr(bound, "load_for_arrays", lambda name: extension)
    monkeypatch.setattr(Packet, "send", send)

    def make(tensor, stream=None):
        function = arguments.Function(1, "k", 0, (8,), (0,), (Kind.POINTER,), 0, None)
        step = bound.bind(function, (2, 3, 4, 5, 6, 7, 0), [tensor], stream)

        def call():
            step()
            if by_python:
                return by_python.pop()
            fixed, stream, block = by_c.pop()
            assert fixed == (1, [2, 3, 4, 5, 6, 7, 0], 0, 0)
            return "c", stream, int.from_bytes(block, "little")

        return call

    return make


def test_each_parameter_lies_where_the_kernel_reads_it():
    function = arguments.Function(1, "k", 0, (1, 4, 2), (0, 4, 16), (Kind.SIGNED,) * 3, 0, None)
    packet = Packet(function, (1,) * 7, [b"a", b"bbbb", b"cc"])
    assert _block(packet.extra) == b"a\0\0\0bbbb" + bytes(8) + b"cc"


def test_it_follows_the_current_stream(bind, with_cpu_as_gpu, torch):
    x = torch.zeros(4)
    step = bind(x)
    for with_cpu_as_gpu.current.torch in (0, 7):
        assert step() == ("c", with_cpu_as_gpu.current.torch, x.data_ptr())
    at_home = bind(x)
    assert at_home() == ("c", 7, x.data_ptr())
    with_cpu_as_gpu.current.torch = 0
    assert at_home() == ("python", 0, x.data_ptr())


def test_on_a_named_stream_it_waits_for_torch_and_lends_its_tensors(bind, torch, monkeypatch):
    x, calls = torch.zeros(4), []
    monkeypatch.setattr(ordering, "follow", lambda *streams: calls.append(streams))
    monkeypatch.setattr(bound, "lend_tensors", lambda tensors, *_: calls.append(len(tensors)))
    assert (bind(x, stream=9)(), calls) == (("c", 9, x.data_ptr()), [(9, 0), 1])


def test_it_keeps_the_memory_until_it_is_dropped(bind, torch):
    x = torch.zeros(4)
    step, address, storage = bind(x), x.data_ptr(), weakref.ref(x.untyped_storage())
    x.data = torch.zeros(4)
    assert (step(), storage() is None) == (("c", 0, address), False)
    del step
    assert storage() is None


def test_it_follows_a_storage_that_is_resized_and_refuses_one_that_is_too_small(bind, torch):
    x = torch.zeros(4)
    step = bind(x[1:])
    x.resize_(100_000)
    assert [step(), step()] == [(who, 0, x.data_ptr() + 4) for who in ("python", "c")]
    for size in (0, 8):
        x.untyped_storage().resize_(size)
        with pytest.raises(TypeError, match=r"argument 0 of k: .* resized away"):
            step()
    x.untyped_storage().resize_(16)
    assert step()[2] == x.data_ptr() + 4


@pytest.mark.parametrize("is_cloned_first", [False, True])
def test_it_never_writes_to_memory_that_a_lazy_clone_shares(bind, torch, is_cloned_first):
    x = torch.zeros(4)
    shared = x.data_ptr()
    clones = [x._lazy_clone()] if is_cloned_first else []
    step = bind(x)
    clones = clones or [x._lazy_clone()]
    launched = [step()[2], step()]
    assert launched == [x.data_ptr(), ("c", 0, x.data_ptr())]
    assert clones[0].data_ptr() == shared != x.data_ptr()
    x._lazy_clone()  # One that is dropped leaves the memory where it is.
    assert [step()[2], step()] == launched
