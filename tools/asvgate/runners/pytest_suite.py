"""Tests that use pytest-benchmark's fixture. pytest runs them, and we take over the timing."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from . import parameters, positional_ids
from .node_ids import split_node_id
from .protocol import Body, Choice, Contents, Found, Place, Skip
from .pytest_session import OpenSession
from .pytest_timing import Calibrated, Pedantic
from .suite_files import SuiteFiles


class PytestRunner:
    tool, plugin = "pytest-benchmark", "pytest_benchmark"

    def __init__(self, place: Place, settings: dict[str, Any]) -> None:
        self._place, self._suite = place, SuiteFiles(place, settings)
        self._session: OpenSession | None = None

    def preload(self, modules: Sequence[str]) -> None:
        files = (self._suite.suite / each for each in modules)
        self._session = self._collect([file for file in files if file.exists()])

    def discover(self) -> Contents:
        suite = self._suite
        declared = {file: [*self._declared(file)] for file in suite.named or suite.files()}
        unusual = [file.name for file in declared if "bench" in file.name and declared[file]]
        session = self._collect(suite.named or [suite.suite], unusual)
        found = [self._found(name, cases) for name, cases in self._grouped(session.items).items()]
        left_out = [
            f"{name}({params[0]})" if params else name
            for name, cases in self._grouped(session.deselected).items()
            for params in cases
        ]
        collected = {item.path for item in (*session.items, *session.deselected)}
        for file, names in declared.items():
            if session.why_not(file):
                # What is skipped or broken as a whole must not just vanish from the report.
                module = str(file.relative_to(suite.suite))
                found += [Found(suite.entry(name, self.tool, []), module) for name in names]
            elif file not in collected and file.name != "conftest.py":
                left_out += names
        return Contents(found, left_out)

    def share(self, name: str) -> None:
        pass

    def open(self, choice: Choice, hold: Callable[[Body], None]) -> None:
        file = self._suite.file_of(choice.name)
        session = self._session or self._collect([file])
        if error := session.why_not(file):
            raise error
        if not (cases := self._grouped(session.items).get(choice.name)):
            raise Skip("pytest does not collect it")
        if choice.fingerprints and choice.position is None:
            ours = positional_ids.fingerprints(cases.values())
            case_id = positional_ids.translated(choice.params[0], choice.fingerprints, ours)
            choice = choice._replace(params=[case_id])
        position = parameters.position(self._axes(cases), choice) if choice.params else 0
        item = list(cases.values())[position]
        with Takeover(hold) as takeover:
            self.take_over(item, takeover)
            session.run(item)

    def is_benchmark(self, item: Any) -> bool:
        """It uses the fixture, itself or through another."""
        return "benchmark" in getattr(item, "fixturenames", ())

    def declares(self, test: Any, marks: Sequence[ast.AST]) -> bool:
        """As `is_benchmark`, by the text of a function that could not be collected."""
        return any("benchmark" in argument.arg for argument in test.args.args)

    def take_over(self, item: Any, takeover: Takeover) -> None:
        from pytest_benchmark.fixture import BenchmarkFixture

        fixture: Any = BenchmarkFixture
        fixture.__call__, fixture.pedantic = map(takeover.through, (Calibrated, Pedantic))

    def _collect(self, paths: Sequence[Path], other_files: Sequence[str] = ()) -> OpenSession:
        if find_spec(self.plugin) is None:
            raise ModuleNotFoundError(f"No module named {self.plugin!r}")
        return OpenSession(self._suite, paths, self.is_benchmark, other_files)

    def _grouped(self, items: list[Any]) -> dict[str, dict[tuple[str, ...], Any]]:
        groups: dict[str, dict[tuple[str, ...], Any]] = {}
        for item in items:
            name, params = split_node_id("::" + item.nodeid.partition("::")[2])
            groups.setdefault(f"{self._suite.dotted(item.path)}.{name}", {})[params] = item
        return groups

    def _axes(self, cases: dict[tuple[str, ...], Any]) -> list[list[str]]:
        """One, of pytest's ids, since its parameters need not form a product."""
        return parameters.stable([list(ids) for ids in zip(*cases)], self._place)  # noqa: B905

    def _found(self, name: str, cases: dict[tuple[str, ...], Any]) -> Found:
        item, axes = next(iter(cases.values())), self._axes(cases)
        fixtures = sorted(item._fixtureinfo.name2fixturedefs.items())
        sources = [item.function, *(each[-1].func for _, each in fixtures)]
        names = "-".join(item.callspec.params) if axes else ""
        entry = self._suite.entry(name, self.tool, sources)
        entry.update(params=axes, param_names=[names] * len(axes))
        module = str(item.path.relative_to(self._suite.suite))
        return Found(entry, module, fingerprints=positional_ids.fingerprints(cases.values()))

    def _declared(self, file: Path) -> Iterator[str]:
        """A file's benchmarks, as far as its text tells."""
        if b"benchmark" not in (source := file.read_bytes()):
            return
        try:
            body = ast.parse(source).body
        except (SyntaxError, ValueError):
            yield self._suite.dotted(file)
            return
        classes = (each for each in body if isinstance(each, ast.ClassDef))
        scopes = [("", body, []), *((f"{c.name}.", c.body, c.decorator_list) for c in classes)]
        for scope, statements, decorators in scopes:
            marks = [*decorators, *filter(_sets_marks, (*body, *statements))]
            for each in statements:
                if (
                    isinstance(each, (ast.FunctionDef, ast.AsyncFunctionDef))
                    and each.name.startswith(("test", "bench"))
                    and self.declares(each, [*marks, *each.decorator_list])
                ):
                    yield f"{self._suite.dotted(file)}.{scope}{each.name}"


RUNNER = PytestRunner


def _sets_marks(statement: ast.stmt) -> bool:
    return any(
        getattr(each, "id", "") == "pytestmark" for each in getattr(statement, "targets", ())
    )


class Takeover:
    """Makes methods for the fixture, which hand their target to `hold`."""

    def __init__(self, hold: Callable[[Body], None]) -> None:
        self._hold = hold
        self._is_used = False
        self._error: BaseException | None = None

    def __enter__(self) -> Takeover:
        return self

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        if error is None and self._error:
            raise self._error  # The test has caught it.
        if error is None and not self._is_used:
            raise Skip("the test does not call its `benchmark` fixture")

    def through(self, way: Callable[..., Calibrated | Pedantic]) -> Any:
        def method(fixture: Any, /, *args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            if self._is_used:
                raise RuntimeError("a test can call its `benchmark` fixture only once")
            self._is_used, fixture._mode = True, "asvgate"
            try:
                body = way(fixture, *args, **kwargs)
                self._hold(body)
            except BaseException as error:
                self._error = error
                raise
            return body.finish()

        return method
