"""Names for functions that are the same in every process: no address, line or install folder."""

from __future__ import annotations

import gc
import re
import sys
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

_OURS = str(Path(__file__).parent)
_METHOD = re.compile(r"<(?:method|slot wrapper) '(.+)' of '(.+)' objects>")
_BUILT_IN = re.compile(r"<(?:built-in (?:method|function)|\w*function) (\S+).*>")
# torch defines the methods of Tensor on a base class that its users never meet.
_PUBLIC_TYPES = {"torch._C.TensorBase": "Tensor", "torch._C._TensorBase": "Tensor"}


def is_ours(code: CodeType | str) -> bool:
    return isinstance(code, CodeType) and code.co_filename.startswith(_OURS)


def module_files() -> dict[str, str]:
    """The name of every imported module, by its file."""
    found: dict[str, str] = {}
    for name, module in list(sys.modules.items()):
        if issubclass(type(module), ModuleType):
            # A lazy module would load on any ordinary look at its attributes.
            attributes = object.__getattribute__(module, "__dict__")
            file, own_name = attributes.get("__file__"), attributes.get("__name__")
            if isinstance(file, str):
                found.setdefault(file, own_name if isinstance(own_name, str) else name)
    return found


class Names:
    def __init__(self) -> None:
        self.frames: dict[str, dict[str, Any]] = {}
        """Where each Python function that was named is defined."""
        self._known: dict[tuple[CodeType | str, str], str] = {}
        self._modules: dict[str, str] = {}
        self._qualified: dict[CodeType, str] = {}

    def of(self, code: CodeType | str) -> str:
        """`code` is as cProfile gives it: text for a built-in."""
        # Code objects from two files are equal if their text and line are.
        key = (code, getattr(code, "co_filename", ""))
        if key not in self._known:
            self._known[key] = _built_in(code) if isinstance(code, str) else self._function(code)
        return self._known[key]

    def module(self, file: str) -> str:
        """Empty for code that was not imported."""
        if file not in self._modules:
            self._modules = {file: "", **self._modules, **module_files()}
        frozen = re.fullmatch("<frozen (.+)>", file)
        return frozen[1] if frozen else self._modules[file]

    def _function(self, code: CodeType) -> str:
        file, module = code.co_filename, self.module(code.co_filename)
        qualified = getattr(code, "co_qualname", None) or self._qualify(code)
        # Generated code often has a serial number in the name of its file.
        prefix = module or re.sub(r"\d+", "", Path(file).stem)
        name = f"{prefix}.{qualified}"
        place = {"file": file, "line": code.co_firstlineno, "module": module, "local": qualified}
        self.frames.setdefault(name, place)
        return name

    def _qualify(self, code: CodeType) -> str:
        """Before Python 3.11, only a function knows the class that it belongs to."""
        if not self._qualified:
            gc.unfreeze()
            functions = [each for each in gc.get_objects() if type(each) is FunctionType]
            for function in functions:
                # functools.wraps lends a wrapper another function's name.
                if function.__qualname__.rpartition(".")[2] == function.__code__.co_name:
                    self._learn(function.__code__, function.__qualname__)
        return self._qualified.get(code, code.co_name)

    def _learn(self, code: CodeType, qualified: str) -> None:
        self._qualified[code] = qualified
        for inner in code.co_consts:
            if isinstance(inner, CodeType):
                self._learn(inner, f"{qualified}.<locals>.{inner.co_name}")


def _built_in(description: str) -> str:
    if method := _METHOD.fullmatch(description):
        return f"{_PUBLIC_TYPES.get(method[2], method[2])}.{method[1]}"
    function = _BUILT_IN.fullmatch(description)
    name = function[1] if function else re.sub(" at 0x[0-9a-f]+", "", description).strip("<>")
    return re.sub(r"^posix\.", "os.", re.sub(r"^builtins\.", "", name))
