"""From the notes of both sides' processes to two traces that can be compared."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from asvgate.explaining.traces import (
    Allocator,
    Cost,
    GpuWork,
    NativeFrame,
    Owner,
    Profile,
    SourceLine,
    Stack,
    Trace,
    TracedFunction,
)
from asvgate.explaining.tracing.definitions import Module
from asvgate.explaining.tracing.notes import Definition, GpuRows, Notes
from asvgate.explaining.tracing.overhead import net_profile
from asvgate.explaining.tracing.ownership import Ownership, SourceFile, owner_of_built_in
from asvgate.project.git import Git

_BUILD_TAG = re.compile(r"\.(cpython|abi3)[^.]*|-[0-9a-f]{8}(?=\.)|(?<=\.so)\..*")


@dataclass
class Side:
    """One commit, and what its processes noted."""

    git: Git
    commit: str
    ownership: Ownership
    notes: Sequence[Notes]

    @functools.cached_property
    def definitions(self) -> dict[str, Definition]:
        return {name: each for notes in self.notes for name, each in notes.frames.items()}

    @functools.cached_property
    def files(self) -> dict[str, SourceFile]:
        """By their paths on this machine."""
        return {
            file: self.ownership.of_file(file, module, notes.standard_library)
            for notes in self.notes
            for file, module in (
                {each.file: each.module for each in notes.frames.values()} | notes.modules
            ).items()
        }

    @functools.cached_property
    def modules(self) -> dict[str, Module]:
        """By relative path."""
        return {
            known.path: Module(Path(file).read_bytes())
            for file, known in self.files.items()
            if known.owner not in (Owner.RUNNER, Owner.STANDARD_LIBRARY) and Path(file).is_file()
        }

    def version_of(self, file: SourceFile) -> Module | None:
        """This commit's version of a file that the other side ran."""
        if file.path not in self.modules and file.in_repository and file.owner is Owner.PROJECT:
            self.modules[file.path] = Module(self.git.read(self.commit, file.path) or b"")
        return self.modules.get(file.path)


def read_traces(before: Side, after: Side) -> tuple[Trace, Trace]:
    moves = _moves(before.definitions, after.definitions)
    earlier = {moves.get(name, name): each for name, each in before.definitions.items()}
    return _trace(before, after, after.definitions, moves), _trace(after, before, earlier, {})


def _moves(before: Mapping[str, Definition], after: Mapping[str, Definition]) -> dict[str, str]:
    """The new names of functions that only went to another module of their package."""
    found: dict[tuple[str, str], tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for position, (own, other) in enumerate(((before, after), (after, before))):
        for name in own.keys() - other.keys():
            if not own[name].local.startswith("<"):
                found[own[name].module.partition(".")[0], own[name].local][position].append(name)
    return {old[0]: new[0] for old, new in found.values() if len(old) == len(new) == 1}


def _trace(
    side: Side, other: Side, theirs: Mapping[str, Definition], moves: Mapping[str, str]
) -> Trace:
    """`theirs` is what the other side ran, and `moves` renames this side's functions to match."""
    profiles = [profile for notes in side.notes for profile in _profiles(notes, moves)]
    functions = {
        n: TracedFunction(owner_of_built_in(n)) for each in profiles for n in each.functions
    }
    for name, definition in side.definitions.items():
        name, file = moves.get(name, name), side.files[definition.file]
        counterpart = other.version_of(other.files[theirs[name].file] if name in theirs else file)
        functions[name] = _function(definition, file, side.modules.get(file.path), counterpart)
    native: Counter[tuple[NativeFrame, ...]] = Counter()
    for stack, samples in (each for notes in side.notes for each in notes.native):
        native[tuple(_native_frame(*frame) for frame in stack)] += samples
    memory = next((notes.memory for notes in side.notes if notes.memory is not None), None)
    return Trace(
        functions,
        tuple(profiles),
        tuple(_gpu_work(rows, moves) for notes in side.notes for rows in notes.gpu),
        native,
        None if memory is None else _allocators(memory, side),
        tuple(dict.fromkeys(reason for notes in side.notes for reason in notes.missing)),
        next((notes.gpu_memory for notes in side.notes if notes.gpu_memory is not None), None),
        conversion=side.notes[0].conversion,
    )


def _profiles(notes: Notes, moves: Mapping[str, str]) -> list[Profile]:
    python = {moves.get(name, name) for name in notes.frames}
    return [
        net_profile(
            [(tuple(moves.get(name, name) for name in key), figures) for key, figures in rows],
            lambda name: notes.costs["function" if name in python else "built_in"],
        )
        for rows in notes.calls
    ]


def _function(
    definition: Definition, file: SourceFile, module: Module | None, theirs: Module | None
) -> TracedFunction:
    differs = module and theirs and module.source != theirs.source
    changed, source, line = False, tuple[SourceLine, ...](), definition.line
    is_read = differs or not file.owner.is_library
    if module and is_read and (span := module.defining(definition.local, line)):
        changed, source = module.compare(span, theirs)
    return TracedFunction(file.owner, file.path, line, file.in_repository, changed, source)


def _native_frame(symbol: str, file: str) -> NativeFrame:
    """In words that do not depend on the process or the build."""
    file = _BUILD_TAG.sub("", file)
    if symbol.startswith("0x"):
        return NativeFrame(file, file)
    # py-spy leaves Cython's properties and slots mangled: each part has its length before it.
    if mangled := re.fullmatch(r"__pyx_\D+_(\d.+)", symbol):
        symbol, part = mangled[1], ""
        while (length := re.match(r"\d+", symbol)) and (end := length.end() + int(length[0])) < len(
            symbol
        ):
            part, symbol = symbol[length.end() : end], symbol[end + 1 :]
        symbol = f"{part}.{symbol.lstrip('0123456789')}".lstrip(".")
    return NativeFrame(symbol, file)


def _gpu_work(rows: GpuRows, moves: Mapping[str, str]) -> GpuWork:
    return {
        event._replace(stack=tuple((moves.get(n, n), at) for n, at in event.stack)): Cost(*figures)
        for event, figures in rows
    }


def _allocators(sizes: Sequence[tuple[Stack, int]], side: Side) -> dict[Allocator, float]:
    """Each size goes to the innermost line of the project, or failing that of the suite."""
    modules = {file: module for notes in side.notes for file, module in notes.modules.items()}
    found: dict[Allocator, float] = defaultdict(float)
    for stack, size in sizes:
        ranks = {Owner.PROJECT: 0, Owner.SUITE: 1, Owner.RUNNER: 3}
        path, line = min(stack, key=lambda frame: ranks.get(side.files[frame[0]].owner, 2))
        file = side.files[path]
        if file.owner is not Owner.RUNNER:
            module = side.modules.get(file.path, Module(b""))
            span = module.around(line)
            name = ".".join(filter(None, (modules[path], span.name if span else "")))
            found[Allocator(file.path, line, module.text(line), name, file.in_repository)] += size
    return found
