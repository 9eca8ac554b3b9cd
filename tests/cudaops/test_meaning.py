"""Device tensors whose bytes are not their values are resolved or refused."""

import numpy as np
import pytest

import cudaops
from tests.support.arrays import not_plain

pytestmark = [pytest.mark.gpu, pytest.mark.filterwarnings("ignore::UserWarning")]


def test_they_are_neither_launched_on_nor_written(late_add, torch):
    plain = torch.zeros(2, dtype=torch.int32, device="cuda")
    for tensor in not_plain(torch, "cuda"):
        for call, *arguments in [
            (late_add.launch, 1, 1, tensor, plain, 0, 0),
            (late_add.bind, 1, 1, tensor, plain, 0, 0),
            (cudaops.upload, bytes(8), tensor),
            (cudaops.upload, np.zeros(1), tensor),
        ]:
            with pytest.raises(TypeError, match=r"; pass|no memory"):
                call(*arguments)


def test_a_lazy_view_that_is_only_read_gives_its_values(either_path, torch):
    host = torch.tensor([1 + 2j])
    device, found = host.cuda(), np.zeros(1, np.complex64)
    cudaops.download(device.conj(), found)
    assert found.tolist() == [1 - 2j]
    cudaops.download(device.conj().imag, found.view(np.float32)[:1])
    assert found.tolist() == [-2 - 2j]
    cudaops.upload(host.conj(), device)
    assert device.tolist() == [1 - 2j]


def test_a_parameter_is_a_plain_tensor(saxpy, torch):
    x, y = torch.nn.Parameter(torch.ones(4, device="cuda")), torch.zeros(4, device="cuda")
    saxpy.launch(1, 4, 2.0, x, y, 4)
    saxpy.bind(1, 4, 1.0, x, y, 4)()
    assert y.tolist() == [3] * 4


def test_a_transfer_advances_the_version_of_the_tensor_that_it_writes(either_path, torch):
    host, device = torch.ones(2), torch.empty(2, device="cuda")
    host_version, device_version = host._version, device._version
    cudaops.upload(host, device)
    assert (host._version, device._version) == (host_version, device_version + 1)
    cudaops.download(device, host)
    assert (host._version, device._version) == (host_version + 1, device_version + 1)
