"""Each library's work comes before a call and after it, with no synchronising by the caller."""

from types import SimpleNamespace

import numpy as np
import pytest

import cudaops
from tests.support.arrays import LATE, dlpack_only

pytestmark = pytest.mark.gpu

N = 1000


@pytest.fixture
def ones(torch):
    """Makes int32 tensors, once the kernels used here are loaded: loading one waits for the GPU."""
    make = lambda: torch.ones(N, dtype=torch.int32, device="cuda")  # noqa: E731
    make().fill_(1).sum().item()
    torch.cuda._sleep(1)
    return make


@pytest.mark.parametrize("first", ["torch", "CuPy"])
@pytest.mark.parametrize("bound", [False, True])
def test_two_libraries_both_come_before_and_after(late_add, torch, cupy, ones, first, bound):
    tensor, array = ones(), cupy.ones(N, "int32")
    x, y = (tensor, array) if first == "torch" else (array, tensor)
    step = late_add.bind(1, 256, x, y, N, LATE)
    array.fill(1)
    late_add.launch(1, 1, None, None, 0, 0)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True) as other:
        late_add.launch(1, 1, None, None, 0, 2 * LATE, stream=other)
        tensor.fill_(5)
        array.fill(5)
        step() if bound else late_add.launch(1, 256, x, y, N, LATE)
        assert y.tolist() == [10] * N


@pytest.mark.parametrize("bound", [False, True])
def test_addresses_keep_in_step_with_torchs_stream(late_add, torch, ones, keep_busy, bound):
    x, y = ones(), ones()
    arguments = (1, 256, x.data_ptr(), y.data_ptr(), N, LATE)
    step = late_add.bind(*arguments)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        keep_busy()
        y.fill_(5)
        step() if bound else late_add.launch(*arguments)
        assert y.tolist() == [6] * N


def test_a_bound_launch_waits_for_its_arrays_at_every_call(late_add, torch, ones, keep_busy):
    x, y, side = ones(), ones(), torch.cuda.Stream()
    step = late_add.bind(1, 256, x, y, N, 0, stream=side)
    step()
    torch.cuda.synchronize()
    keep_busy()
    x.fill_(5)
    step()
    side.synchronize()
    assert y.tolist() == [7] * N


@pytest.mark.parametrize("bound", [False, True])
def test_a_stream_of_torchs_accelerator_is_taken_by_name_and_as_the_current_one(
    late_add, torch, ones, keep_busy, bound
):
    x, y = ones(), ones()

    def add(**stream):
        arguments = (1, 256, x, y, N, LATE)
        late_add.bind(*arguments, **stream)() if bound else late_add.launch(*arguments, **stream)

    add()
    torch.cuda.synchronize()
    with torch.Stream(device="cuda"):
        side = torch.accelerator.current_stream()
        keep_busy()
        y.fill_(5)
        add()
        assert y.tolist() == [6] * N
    add(stream=side)
    with side:
        assert y.tolist() == [7] * N
        host = np.zeros(N, np.int32)
        cudaops.download(y, host, stream=side)
        assert host.tolist() == [7] * N


@pytest.mark.parametrize("bound", [False, True])
def test_a_launch_leaves_a_lazy_clone_of_its_tensor_alone(late_add, torch, ones, bound):
    x, y = ones(), ones()
    arguments = (1, 256, x, y, N, 0)
    step = late_add.bind(*arguments) if bound else lambda: late_add.launch(*arguments)
    step()
    clone = y._lazy_clone()
    step()
    step()
    assert (y.tolist(), clone.tolist()) == ([4] * N, [2] * N)


def test_streams_that_the_caller_names_stay_concurrent(late_add, torch, ones):
    x, y, z, slow = ones(), ones(), ones(), torch.cuda.Stream()
    late_add.launch(1, 256, x, y, N, 0)
    late_add.launch(1, 256, x, y, N, 20 * LATE, stream=slow)
    late_add.launch(1, 256, x, z, N, 0)
    assert z.tolist() == [2] * N
    assert not slow.query()
    slow.synchronize()


@pytest.mark.parametrize("protocol", ["DLPack", "interface"])
def test_a_producer_with_a_private_stream_comes_before_and_after(late_add, torch, ones, protocol):
    x, y, private = ones(), ones(), torch.cuda.Stream()

    def export(**options):
        with torch.cuda.stream(private):
            return y.__dlpack__(**options)

    interface = y.__cuda_array_interface__ | {"version": 3, "stream": private.cuda_stream}
    foreign = {
        "DLPack": SimpleNamespace(__dlpack__=export, __dlpack_device__=y.__dlpack_device__),
        "interface": SimpleNamespace(__cuda_array_interface__=interface),
    }[protocol]
    step = late_add.bind(1, 256, x, foreign, N, LATE)
    for call in (step, lambda: late_add.launch(1, 256, x, foreign, N, LATE)):
        torch.cuda.synchronize()
        with torch.cuda.stream(private):
            torch.cuda._sleep(2 * LATE)
            y.fill_(5)
        call()
        with torch.cuda.stream(private):
            assert y.tolist() == [6] * N


def test_jax_arrays_are_waited_for_and_never_written(late_add, torch, ones, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("JAX has no GPU here")
    numpy, found, y = jax.numpy, np.zeros(N, np.int32), ones()

    @jax.jit
    def slowly(value):
        square = numpy.full((8192, 8192), value / 8192.0)
        for _ in range(8):
            square = square @ square / value
        return numpy.round(square[0, :N] * 8192).astype("int32")

    slowly(1.0).block_until_ready()
    late_add.launch(1, 256, slowly(2.0), y, N, 0)
    cudaops.download(slowly(4.0), found)
    assert (y.tolist(), found.tolist()) == ([3] * N, [4] * N)

    halves = np.zeros(2, np.uint16)
    cudaops.download(frozen := numpy.ones(2, "bfloat16"), halves)
    assert halves.tolist() == [0x3F80] * 2
    with pytest.raises(ValueError, match="read-only"):
        cudaops.upload(halves, frozen)
    with pytest.raises(ValueError, match=r"argument 1 .* read-only"):
        late_add.launch(1, 1, y, frozen, 1, 0)


def test_8_bit_floats_travel_through_every_protocol(torch, either_path):
    source = """#include <cuda_fp8.h>
        __global__ void widen(const __nv_fp8_e4m3* x, float* y) { *y = float(*x); }"""
    widen, y = either_path(source, "widen"), torch.zeros(1, device="cuda")
    host = torch.full((9 << 20,), 1.5).to(torch.float8_e4m3fn)
    x, back = torch.empty_like(host, device="cuda"), torch.empty_like(host)
    for wrap in (lambda array: array, dlpack_only):
        cudaops.upload(wrap(host), wrap(x))
        cudaops.download(wrap(x), wrap(back))
        widen.launch(1, 1, wrap(x), y.zero_())
        assert (y.item(), back.float().unique().tolist()) == (1.5, [1.5])
        x.view(torch.uint8).zero_(), back.view(torch.uint8).zero_()
