from functools import partial
from types import SimpleNamespace

import pytest

import cudaops

torch = pytest.importorskip("torch")

DTYPES = [torch.float32, torch.float16, torch.bfloat16]
BITS = {4: torch.int32, 2: torch.int16, 1: torch.int8}
ANY_DEVICE = [None, "python", "torch"]
ON_CUDA = [
    pytest.param((backend, "cuda"), marks=pytest.mark.gpu, id=f"{backend}-cuda")
    for backend in [None, *cudaops.BACKENDS]
]
ELSEWHERE = [
    pytest.param((backend, device), id=f"{backend}-{device}")
    for backend in ANY_DEVICE
    for device in ("cpu", "mps")
]
cuda_only = pytest.mark.parametrize("where", ON_CUDA, indirect=True)


@pytest.fixture
def where(request):
    backend, device = request.param
    if not getattr(torch, device).is_available():
        pytest.skip(f"needs a {device} device")
    if backend and (reason := cudaops.why_unavailable(backend, device)):
        pytest.skip(reason)
    return backend, device


@pytest.fixture(params=[torch.float16, torch.float8_e5m2], ids=str)
def narrow_dtype(request, where):
    if (where[0], request.param.itemsize) == ("cute", 1):
        pytest.skip("cute copies no 8-bit floats")
    return request.param


everywhere = pytest.mark.parametrize("where", ELSEWHERE + ON_CUDA, indirect=True)


def _random_bits(count, dtype, device, seed=0):
    """Any bit pattern, NaNs with payloads included."""
    generator = torch.Generator().manual_seed(seed)
    raw = torch.randint(256, (count * dtype.itemsize,), dtype=torch.uint8, generator=generator)
    return raw.view(dtype).to(device)


def _same_bits(x, y):
    return torch.equal(x.view(BITS[x.itemsize]), y.view(BITS[y.itemsize]))


@everywhere
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_odd_sizes_and_unaligned_views_are_copied_bit_for_bit(where, dtype):
    backend, device = where
    source = _random_bits(70_000, dtype, device)
    poison = _random_bits(70_000, dtype, device, seed=1)
    for count in (0, 1, 7, 16, 257, 4099, 65_536):
        for read, write in ((0, 0), (1, 1), (3, 0), (0, 2), (4, 8)):
            target, expected = poison.clone(), poison.clone()
            x, y = source[read : read + count], target[write : write + count]
            assert cudaops.copy(x, y, backend) is y
            expected[write : write + count] = x
            assert _same_bits(target, expected), (count, read, write)


@everywhere
@pytest.mark.parametrize("dtype", [torch.float8_e4m3fn, torch.float8_e5m2], ids=str)
def test_8_bit_floats_are_copied_bit_for_bit(where, dtype):
    backend, device = where
    x, y = _random_bits(300, dtype, device)[1:], _random_bits(299, dtype, device, seed=1)
    if backend == "cute":
        with pytest.raises(TypeError, match="does not copy"):
            cudaops.copy(x, y, backend)
    else:
        assert _same_bits(cudaops.copy(x, y, backend), x)


@everywhere
def test_a_tensor_without_memory_gives_its_values_or_a_clear_error(where):
    backend, device = where
    x, y = torch._efficientzerotensor(4, device=device), torch.ones(4, device=device)
    if backend in ANY_DEVICE:
        assert cudaops.copy(x, y, backend).tolist() == [0] * 4
    else:
        with pytest.raises(ValueError, match="no memory of its own"):
            cudaops.copy(x, y, backend)


@everywhere
@pytest.mark.parametrize("shape", [(), (3, 0), (2, 3, 5)])
def test_any_shape_is_copied(where, shape):
    backend, device = where
    x = torch.rand(shape, device=device)
    assert torch.equal(cudaops.copy(x, torch.full_like(x, -1), backend), x)


@everywhere
@pytest.mark.parametrize(("read", "write"), [(0, 0), (0, 1), (4, 0), (0, 99_999), (0, 100_000)])
def test_overlapping_tensors_behave_as_memmove(where, read, write):
    backend, device = where
    memory = _random_bits(200_000, torch.float32, device)
    expected = memory.clone()
    expected[write : write + 100_000] = memory[read : read + 100_000]
    cudaops.copy(memory[read : read + 100_000], memory[write : write + 100_000], backend)
    assert _same_bits(memory, expected)


@everywhere
def test_strides_give_the_right_result_or_a_clear_error(where):
    backend, device = where
    square = torch.rand(8, 8, device=device)
    for x, y in [
        (square.T, torch.zeros(8, 8, device=device)),
        (square, torch.zeros(8, 16, device=device)[:, ::2]),
        (square[0].expand(8, 8), torch.zeros(8, 8, device=device)),
        (torch._neg_view(square), torch.zeros(8, 8, device=device)),
        (square.T, square),
    ]:
        expected = x.clone()
        if backend in ANY_DEVICE:
            assert torch.equal(cudaops.copy(x, y, backend), expected)
        else:
            with pytest.raises(ValueError, match=f"the {backend} backend needs plain contiguous"):
                cudaops.copy(x, y, backend)


@everywhere
def test_operands_that_do_not_match_are_refused(where):
    backend, device = where
    x = torch.ones(4, device=device)
    for y, error, message in [
        (torch.zeros(2, 2, device=device), ValueError, r"shape \(4,\) and y has \(2, 2\)"),
        (torch.zeros(4, device=device).half(), TypeError, "torch.float32 and torch.float16"),
        (torch.zeros(4, device="meta"), ValueError, "y is on meta"),
        (torch.zeros(4, device=device, requires_grad=True), ValueError, "no gradients"),
        (
            torch.zeros(4, device="cpu" if device == "mps" else device).to_sparse(),
            TypeError,
            "dense",
        ),
        ([0.0] * 4, TypeError, "Tensor and list"),
    ]:
        with pytest.raises(error, match=message):
            cudaops.copy(x, y, backend)
    with pytest.raises(TypeError, match="float32, float16 or bfloat16"):
        cudaops.copy(x.int(), x.int(), backend)


def _check_that_autograd_notices(write, y):
    loss = (torch.ones(y.shape, device=y.device, requires_grad=True) * y).sum()
    write()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@everywhere
def test_autograd_notices_that_a_saved_tensor_was_overwritten(where, narrow_dtype):
    (backend, device), dtype = where, narrow_dtype
    x, y = (torch.ones(8, device=device) for _ in range(2))
    for source in (x, x, y):  # The first copy loads the kernel, and the last overlaps.
        operands = source.view(dtype)[:-1], y.view(dtype)[1:]
        _check_that_autograd_notices(partial(cudaops.copy, *operands, backend), y)
    assert x._version == 0


@everywhere
def test_inference_tensors_have_no_version_and_are_copied(where, narrow_dtype):
    (backend, device), dtype = where, narrow_dtype
    with torch.inference_mode():
        x, y = _random_bits(8, dtype, device), _random_bits(8, dtype, device, seed=1)
        assert _same_bits(cudaops.copy(x, y, backend), x)


@pytest.mark.parametrize("route", ["launched in C", "by address", "plain Python"])
def test_a_write_that_bypasses_torch_advances_the_version(monkeypatch, route):
    """The routes that CUDA tensors take, with CPU tensors and backends that do nothing."""
    extension = SimpleNamespace(
        try_copy=lambda *_: route == "launched in C", flat_pair=lambda *_: (0,) * 5
    )
    monkeypatch.setattr(torch.Tensor, "is_cuda", route != "plain Python")
    monkeypatch.setattr("cudaops.copying.dispatch._extension", lambda: extension)
    for loader in ("load", "load_by_address"):
        monkeypatch.setattr(f"cudaops.copying.dispatch.{loader}", lambda *_: lambda *_: None)
    x, y = torch.ones(4), torch.ones(4)
    _check_that_autograd_notices(lambda: cudaops.copy(x, y, "nvrtc"), y)
    with torch.inference_mode():
        frozen = torch.ones(4)
    assert cudaops.copy(x, frozen, "nvrtc") is frozen


@cuda_only
def test_a_copy_keeps_its_place_on_the_current_stream(where, keep_busy):
    x, y, seen = torch.zeros(3, 4096, device="cuda")
    cudaops.copy(x.fill_(1), y, where[0])
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        keep_busy()
        cudaops.copy(x.fill_(7), y, where[0])
        assert seen.copy_(y).tolist() == [7] * 4096


@cuda_only
@pytest.mark.parametrize("offset", [0, 1])
def test_more_than_2_to_the_31_elements_are_copied(where, offset):
    if torch.cuda.mem_get_info()[0] < 2**34:
        pytest.skip("needs 16 GiB of free GPU memory")
    count = 2**31 + 4099
    x = torch.randn(count + offset, dtype=torch.float16, device="cuda")[offset:]
    y = torch.full((count + 1,), torch.inf, dtype=torch.float16, device="cuda")
    cudaops.copy(x, y[:-1], where[0])
    right = torch.equal(x, y[:-1]) and y[-1].item() == torch.inf
    del x, y
    torch.cuda.empty_cache()
    assert right


@pytest.mark.parametrize("backend", ANY_DEVICE)
@pytest.mark.parametrize("transform", ["vmap", "functionalize"])
def test_tensors_without_addresses_may_still_overlap(backend, transform):
    def shift(row):
        cudaops.copy(row[:-1], row[1:], backend)
        return row

    rows = torch.arange(10.0).reshape(2, 5) if transform == "vmap" else torch.arange(5.0)
    expected = torch.cat([rows[..., :1], rows[..., :-1]], -1)
    assert torch.equal(getattr(torch.func, transform)(shift)(rows), expected)
