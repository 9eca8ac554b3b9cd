"""CUDA C++ to kernels, through NVRTC."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Mapping
from typing import Any

from cuda.core import Device, Linker, LinkerOptions, ObjectCode, Program, ProgramOptions

from . import signature
from .context import beside_captures, current_device, on_device
from .kernel import Kernel
from .scalars import Kind

# The toolkit's parts that have headers for device code. Wheels may install each apart.
_TOOLKIT = ("cudart", "cccl", "curand")


def compile_kernel(source: str, name: str, *, device: int | None = None, **options: Any) -> Kernel:
    """Compile and load the kernel `name`, which may be a template instance such as `scale<float>`.

    `device` defaults to the current one, and `options` are those of `cuda.core.ProgramOptions`.
    The same arguments give the same `Kernel` again without compiling.
    """
    if options:
        options = {key: _hashable(value) for key, value in options.items()}
    return _load(source, name, current_device() if device is None else device, **options)


def compile_cubin(source: str, name: str, arch: str, **options: Any) -> Any:
    """Compile for an architecture such as "sm_90" to a `cuda.core.ObjectCode`. Needs no GPU."""
    return _cubin(source, (name,), {**options, "arch": arch})


def compile_with_kinds(
    source: str, name: str, options: Mapping[str, Any]
) -> tuple[Any, tuple[Kind, ...]]:
    """Compile for `options["arch"]`, and find the kind of each of the kernel's parameters."""

    def build(text: str, *names: str) -> Any:
        if options["arch"].startswith("compute_"):  # the driver finishes it for this GPU
            return _compile(text, names, "ptx", options)
        return _cubin(text, names, options)

    extended, shown = source + signature.TEMPLATES, signature.expression(name)
    with contextlib.suppress(Exception):
        code = build(extended, name, shown)
        return code, signature.kinds_in(code.symbol_mapping[shown])
    # An error in the source is raised here, with no mention of our templates. If there is none,
    # the source is C++03, in which they do not compile.
    code = build(source, name)
    front_end_only = {**options, "std": "c++11", "link_time_optimization": True}
    mangled = _compile(extended, (shown,), "ltoir", front_end_only).symbol_mapping[shown]
    return code, signature.kinds_in(mangled)


def _cubin(source: str, names: tuple[str, ...], options: Mapping[str, Any]) -> Any:
    optimise, arch = options.get("link_time_optimization"), options["arch"]
    code = _compile(source, names, "ltoir" if optimise else "cubin", options)
    if not optimise and not options.get("relocatable_device_code"):
        return code
    linker = Linker(code, options=LinkerOptions(arch=arch, link_time_optimization=optimise))
    try:
        return ObjectCode.from_cubin(linker.link("cubin").code, symbol_mapping=code.symbol_mapping)
    finally:
        linker.close()


class _HashableList(list[Any]):
    """Not a tuple, since `define_macro` reads ("A", "B") as A=B and ["A", "B"] as two macros."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(repr(self))


def _hashable(value: object) -> object:
    return _HashableList(value) if isinstance(value, list) else value


@functools.lru_cache(maxsize=256)
def _load(source: str, name: str, device: int, /, **options: Any) -> Kernel:
    source_key = hashlib.sha256(repr((source, name, sorted(options.items()))).encode()).digest()
    with on_device(device), beside_captures():
        options["arch"] = options.get("arch") or f"sm_{Device(device).arch}"
        code, kinds = compile_with_kinds(source, name, options)
        return Kernel(
            code.get_kernel(name),
            name=name,
            device=device,
            source_key=source_key,
            module_key=hashlib.sha256(code.code).digest(),
            kinds=kinds,
        )


def _compile(source: str, names: tuple[str, ...], target: str, options: Mapping[str, Any]) -> Any:
    options = {"std": "c++17", **options}
    for key in ("include_path", "pre_include"):
        given: Any = options.get(key) or []
        paths = [given] if isinstance(given, str | os.PathLike) else given
        options[key] = [os.fspath(path) for path in paths]
    if "include" in source or options["pre_include"]:  # looking for them takes time
        options["include_path"] += _toolkit_headers()
    program = Program(source, "c++", ProgramOptions(**options))
    try:
        return program.compile(target, name_expressions=names)
    finally:
        program.close()


@functools.cache
def _toolkit_headers() -> tuple[str, ...]:
    from cuda.pathfinder import find_nvidia_header_directory

    return tuple(filter(None, dict.fromkeys(map(find_nvidia_header_directory, _TOOLKIT))))
