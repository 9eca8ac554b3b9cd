"""What a case needs, or the reason that it is skipped."""

import importlib
import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from asv_runner.benchmarks.mark import SkipNotImplemented


def skip(reason: str) -> NoReturn:
    raise SkipNotImplemented(reason)


def library(*features: str) -> Any:
    """cudaops, if the measured commit has it and these names. If it is broken, that is an error."""
    try:
        cudaops = importlib.import_module("cudaops")
    except ModuleNotFoundError as error:
        if error.name != "cudaops":
            raise
        skip("this commit has no cudaops")
    if missing := sorted(set(features) - set(dir(cudaops))):
        skip(f"this commit's cudaops has no {', '.join(missing)}")
    return cudaops


def installed(name: str) -> None:
    """Skip unless the module `name` is there. It is not imported."""
    try:
        found = importlib.util.find_spec(name) is not None
    except ModuleNotFoundError:  # not even its parent is
        found = False
    if not found:
        skip(f"{name} is not installed")


def dependency(name: str) -> Any:
    """A module that cudaops stands on. Absent is a skip, broken is an error."""
    installed(name)
    return importlib.import_module(name)


@contextmanager
def peer_works(name: str) -> Iterator[Any]:
    """Import a peer and try it out. It is only a yardstick, so a broken one is a skip."""
    installed(name)
    try:
        yield importlib.import_module(name)
    except SkipNotImplemented:
        raise
    except Exception as error:
        skip(f"{name} does not work here: {type(error).__name__}: {error}")


def torch_on(device: str) -> Any:
    """torch, if it can use "cuda", "cpu" or "mps"."""
    if device == "cuda":
        cuda_driver()  # the better reason, and far quicker than importing torch to learn it
    torch = dependency("torch")
    if not getattr(torch, device).is_available():
        skip(f"torch {torch.__version__} has no {device} device here")
    return torch


def cuda_driver() -> Any:
    """`cuda.bindings.driver`, initialised, if there is a GPU."""
    driver = dependency("cuda.bindings.driver")
    try:
        (status,) = driver.cuInit(0)
    except RuntimeError:
        skip("no CUDA driver is installed")
    if status.name in ("CUDA_ERROR_NO_DEVICE", "CUDA_ERROR_STUB_LIBRARY"):
        skip("no CUDA device was found")
    check((status,))
    return driver


def check(result: tuple[Any, ...]) -> Any:
    """The value that a cuda.bindings call returned beside its status, or its error raised."""
    if result[0]:
        raise RuntimeError(f"the CUDA driver returned {result[0].name}")
    return result[-1]


def verify(condition: object, what: str) -> None:
    """Fail the case unless its output is right. Unlike `assert`, this survives `python -O`."""
    if not condition:
        raise AssertionError(f"wrong result: expected {what}")
