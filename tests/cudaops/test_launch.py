import inspect
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import cudaops

pytestmark = [pytest.mark.gpu, pytest.mark.filterwarnings("error::cudaops.PerformanceWarning")]

N = 1000
X = np.random.default_rng(0).integers(-99, 99, N).astype(np.float32)


@pytest.fixture
def xy(torch):
    return torch.from_numpy(X).cuda(), torch.ones(N, device="cuda")


def _holds(y, expected):
    return np.array_equal(y.cpu().numpy(), expected)


def _only(array, *names):
    return SimpleNamespace(**{name: getattr(array, name) for name in names})


@pytest.mark.parametrize(
    "wrap",
    [
        lambda tensor: tensor,
        lambda tensor: tensor.data_ptr(),
        lambda tensor: _only(tensor, "__cuda_array_interface__"),
        lambda tensor: _only(tensor, "__dlpack__", "__dlpack_device__"),
        lambda tensor: pytest.importorskip("cupy").from_dlpack(tensor),
    ],
    ids=["tensor", "address", "array interface", "DLPack", "CuPy"],
)
def test_any_device_array_is_used_in_place(saxpy, xy, wrap):
    for _ in range(3):
        saxpy.launch(4, 256, 2.0, *map(wrap, xy), N)
    assert _holds(xy[1], 6 * X + 1)


@pytest.mark.parametrize("kind", ["device", "managed"])
def test_buffers_and_explicit_copies_do_not_warn(saxpy, kind):
    from cuda.core import Device, ManagedMemoryResource

    device = Device()
    memory = device.memory_resource if kind == "device" else ManagedMemoryResource()
    y, found = memory.allocate(X.nbytes, stream=device.default_stream), np.empty_like(X)
    cudaops.upload(X, y)
    saxpy.launch(4, 256, 2.0, y, y, N)
    cudaops.download(y, found)
    y.close()
    assert np.array_equal(found, 3 * X)


def test_mapped_memory_is_used_in_place_but_a_copy_of_it_is_not(saxpy, torch):
    y = cudaops.mapped_empty(N)
    y[:] = X
    saxpy.launch(4, 256, 2.0, y[1:], y[1:], N - 1)
    torch.cuda.synchronize()
    assert np.array_equal(y, [X[0], *(3 * X[1:])])
    with pytest.warns(cudaops.PerformanceWarning):
        saxpy.launch(4, 256, 2.0, y, y.copy(), N)


@pytest.mark.parametrize("kind", ["pageable", "pinned", "strided", "tensor", "pinned tensor"])
def test_a_host_array_is_copied_back_with_a_warning_at_the_callers_line(saxpy, xy, torch, kind):
    y = {
        "pageable": lambda: np.empty(N, np.float32),
        "pinned": lambda: cudaops.pinned_empty(N),
        "strided": lambda: np.empty(2 * N, np.float32)[::2],
        "tensor": lambda: torch.empty(N),
        "pinned tensor": lambda: torch.empty(N, pin_memory=True),
    }[kind]()
    y[:] = 1
    saxpy.launch(4, 256, 2.0, *xy, N)
    with pytest.warns(cudaops.PerformanceWarning, match="argument 2") as caught:
        saxpy.launch(4, 256, 2.0, xy[0], y, N)
    line = inspect.currentframe().f_lineno - 1
    assert [(warning.filename, warning.lineno) for warning in caught] == [(__file__, line)]
    assert np.array_equal(y, 2 * X + 1)


def test_a_host_record_is_copied_back_and_warns():
    source = "struct R { int a; float b; }; __global__ void bump(R* r) { r->b += r->a; }"
    records = np.array([(1, 1), (2, 0.5)], [("a", "i4"), ("b", "f4")])
    with pytest.warns(cudaops.PerformanceWarning):
        cudaops.compile_kernel(source, "bump").launch(1, 1, records[1])
    assert records["b"].tolist() == [1, 2.5]


def test_host_arrays_may_be_read_only_empty_or_repeated_but_not_overlapping(saxpy, monkeypatch):
    monkeypatch.setenv("CUDAOPS_HOST_ARRAYS", "ignore")
    y = X.copy()
    saxpy.launch(4, 256, 1.0, np.frombuffer(X.tobytes(), np.float32), y, N)
    saxpy.launch(4, 256, 2.0, y, y, N)
    saxpy.launch(1, 1, 2.0, y[:0], y[:0], 0)
    assert np.array_equal(y, 6 * X)
    with pytest.raises(ValueError, match="overlap"):
        saxpy.launch(4, 256, 2.0, y[1:], y[:-1], N - 1)


def test_with_the_error_policy_nothing_is_launched(saxpy, xy, monkeypatch):
    monkeypatch.setenv("CUDAOPS_HOST_ARRAYS", "error")
    with pytest.raises(cudaops.PerformanceWarning):
        saxpy.launch(4, 256, 2.0, X, xy[1], N)
    assert _holds(xy[1], np.ones(N))


def test_numbers_of_every_width_arrive(torch):
    source = """__global__ void keep(double* out, bool a, short b, unsigned c, long long d, float e,
        double f) { out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e; out[5] = f; }"""
    keep, out = cudaops.compile_kernel(source, "keep"), torch.zeros(6, dtype=torch.float64).cuda()
    for values in (
        [True, 2, 3, 4, 0.5, 0.1],
        [True, -2, 2**32 - 1, -(2**40), 1.5, 0.2],
        [False, 2, 3, 4, 5, -6],
        [np.False_, np.int16(-5), np.uint32(6), np.int64(7), np.float32(8), np.float64(9)],
    ):
        for _ in range(2):
            keep.launch(1, 1, out.zero_(), *values)
            assert out.tolist() == values


@pytest.mark.parametrize("route", ["launch", "bind", "lanes"])
@pytest.mark.parametrize("number", [2, -1.5])
def test_a_python_number_fills_every_kind_of_float(torch, either_path, route, number):
    source = """#include <cuda_bf16.h>
        #include <cuda_fp16.h>
        __global__ void widen(float* out, __half a, __nv_bfloat16 b, float c, double d) {
            out[0] = __half2float(a); out[1] = __bfloat162float(b); out[2] = c; out[3] = d; }"""
    widen, out = either_path(source, "widen"), torch.zeros(4, device="cuda")
    arguments = [out, *[number] * 4]
    if route == "lanes":
        with cudaops.Pipeline(widen, arguments, elements=1, block=1, lanes=1) as pipeline:
            pipeline.run([[]])
    elif route == "bind":
        widen.bind(1, 1, *arguments)()
    else:
        widen.launch(1, 1, *arguments)
    assert out.tolist() == [number] * 4


def test_grid_block_and_shared_memory_arrive(torch):
    source = """__global__ void shape(int* out) {
        asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(out[6]));
        out[0] = gridDim.x; out[1] = gridDim.y; out[2] = gridDim.z;
        out[3] = blockDim.x; out[4] = blockDim.y; out[5] = blockDim.z; }"""
    shape, out = cudaops.compile_kernel(source, "shape"), torch.zeros(7, dtype=torch.int32).cuda()
    for grid, block, shared, expected in [
        (2, 3, 0, [2, 1, 1, 3, 1, 1, 0]),
        ((2, 3, 4), (5, 6, 7), 1024, [2, 3, 4, 5, 6, 7, 1024]),
        (np.int64(9), [4, 2], 0, [9, 1, 1, 4, 2, 1, 0]),
        (7, 8, 512, [7, 1, 1, 8, 1, 1, 512]),
    ]:
        shape.launch(grid, block, out, shared_bytes=shared)
        assert out.tolist() == expected


def test_all_of_a_blocks_shared_memory_can_be_had(torch, either_path):
    source = """__global__ void last(int* out, int at) { __shared__ int fixed[256];
        extern __shared__ volatile int rest[]; fixed[at % 256] = at; __syncthreads();
        rest[at] = fixed[at % 256 + threadIdx.x]; *out = rest[at]; }"""
    last, out = either_path(source, "last"), torch.zeros(1, dtype=torch.int32).cuda()
    most = torch.cuda.get_device_properties(0).shared_memory_per_block_optin - 1024
    last.launch(1, 1, out, most // 4 - 1, shared_bytes=most)
    assert out.item() == most // 4 - 1
    last.bind(1, 1, out, 15_000, shared_bytes=60_004)()
    assert out.item() == 15_000
    with pytest.raises(cudaops.CudaError, match=f"can have {most} bytes"):
        last.launch(1, 1, out, 0, shared_bytes=most + 1)


@pytest.mark.parametrize("how", ["current", "explicit", "bound", "DLPack"])
def test_a_launch_follows_the_work_on_its_arrays_stream(saxpy, xy, torch, keep_busy, how):
    x, y = xy
    saxpy.launch(4, 256, 0.0, x, y, N)
    y.fill_(1)
    torch.cuda.synchronize()
    other = torch.cuda.Stream()
    with torch.cuda.stream(torch.cuda.Stream()):
        bound = saxpy.bind(4, 256, 2.0, x, y, N)
        keep_busy()
        y.fill_(5)
        if how == "bound":
            bound()
        elif how == "DLPack":
            opaque = [_only(array, "__dlpack__", "__dlpack_device__") for array in xy]
            saxpy.launch(4, 256, 2.0, *opaque, N)
        else:
            saxpy.launch(4, 256, 2.0, x, y, N, stream=other if how == "explicit" else None)
    torch.cuda.synchronize()
    assert _holds(y, 2 * X + 5)


def test_a_bound_launch_keeps_its_own_arguments_alive(saxpy, xy, torch):
    bound = saxpy.bind(4, 256, 2.0, xy[0].clone(), xy[1], N)
    clobber = torch.zeros(N, device="cuda")
    saxpy.launch(4, 256, 1.0, clobber, clobber, N)
    bound()
    bound()
    assert _holds(xy[1], 4 * X + 1)


def test_threads_without_a_context_launch_side_by_side(saxpy, xy, torch):
    ys = [torch.zeros(N, device="cuda") for _ in range(4)]
    bound = saxpy.bind(4, 256, 1.0, *xy, N)
    saxpy.launch(4, 256, 0.0, *xy, N)
    together = threading.Barrier(4)

    def work(y):
        together.wait()
        for _ in range(500):
            saxpy.launch(4, 256, 1.0, xy[0], y, N)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, ys))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(bound).result()
    assert all(_holds(y, 500 * X) for y in ys)
    assert _holds(xy[1], X + 1)


def test_mistakes_are_named_also_after_a_good_launch(saxpy, xy):
    x, y = xy
    saxpy.launch(4, 256, 2.0, x, y, N)
    for arguments, error, message in [
        ((4, 256, 2.0, x, y), TypeError, "takes 4 arguments, not 3"),
        ((4, 256, 2.0, x[::2], y, 1), ValueError, "argument 1 of saxpy.*contiguous"),
        ((4, 256, 2.0, x, y, 2**32), ValueError, "argument 3 of saxpy.*does not fit"),
        ((4, 256, 2.0, x, y, 2**31), ValueError, "argument 3 of saxpy.*does not fit"),
        ((4, 256, 2.0, x, y, 1.0), TypeError, "argument 3 of saxpy.*pass an int"),
        ((4, 256, 1e300, x, y, N), ValueError, "argument 0 of saxpy.*does not fit"),
        ((0, 256, 2.0, x, y, N), ValueError, "grid"),
        ((4.0, 256, 2.0, x, y, N), TypeError, "grid"),
        ((4, 4096, 2.0, x, y, N), cudaops.CudaError, "CUDA_ERROR_INVALID_VALUE"),
    ]:
        with pytest.raises(error, match=message):
            saxpy.launch(*arguments)
    with pytest.raises(TypeError, match="cannot be bound"):
        saxpy.bind(4, 256, 2.0, X, y, N)
    assert _holds(y, 2 * X + 1)
