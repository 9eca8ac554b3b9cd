"""One pytest session that stays open, so that a fork can run one test without collecting again."""

from __future__ import annotations

import atexit
import contextlib
import faulthandler
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest
from _pytest.config import _prepareconfig

from .protocol import Reported, Skip
from .suite_files import SuiteFiles

# Projects keep benchmarks out of their usual runs with these, or store and compare results.
_OPTIONS: dict[str, Any] = {
    **dict.fromkeys(("benchmark_skip", "benchmark_disable", "benchmark_autosave"), False),
    **dict.fromkeys(("benchmark_save", "benchmark_json", "benchmark_compare_fail"), None),
    **dict.fromkeys(("benchmark_cprofile", "xmlpath", "numprocesses"), None),
    **dict.fromkeys(("benchmark_compare", "benchmark_histogram", "cov_source"), ()),
    **dict.fromkeys(("benchmark_only", "codspeed"), False),
    "dist": "no",
    "maxfail": 0,
}
# They would end a test that waits for its turn, run it twice, or run it in another process.
_MEDDLING = ("timeout", "rerunfailures", "flaky", "pytest_forked")


class OpenSession:
    def __init__(
        self,
        suite: SuiteFiles,
        paths: Sequence[Path],
        is_benchmark: Callable[[Any], bool],
        other_files: Sequence[str] = (),
    ) -> None:
        """`other_files` are names that pytest would not take for those of tests."""
        os.chdir(suite.root)
        os.environ["PY_IGNORE_IMPORTMISMATCH"] = "1"
        sys.argv = ["pytest", *map(str, paths), "-qq", "-s", "--tb=short", *suite.arguments]
        self._root, self._is_benchmark = suite.root, is_benchmark
        self._config = config = _prepareconfig(sys.argv[1:], [self])
        option = config.option
        vars(option).update(_OPTIONS)
        option.ignore = [each for each in option.ignore or () if "bench" not in each]
        if "bench" in option.markexpr and "-m" not in suite.arguments:
            option.markexpr = ""
        self._session = pytest.Session.from_config(config)
        config._do_configure()
        for name in filter(config.pluginmanager.has_plugin, _MEDDLING):
            config.pluginmanager.unregister(name=name)
        config.hook.pytest_sessionstart(session=self._session)
        atexit.register(self._finish)
        self._uncollected: dict[Path, BaseException] = {}
        self._stopped: list[BaseException] = []
        self.deselected: list[Any] = []
        """The benchmarks that options such as `-m` leave out."""
        for name in other_files:
            config.addinivalue_line("python_files", name)
        # Only once: pytest ties a conftest's fixtures to the nodes that it collected first.
        with contextlib.suppress(pytest.UsageError):  # `why_not` has the cause.
            config.hook.pytest_collection(session=self._session)
        self.items = list(filter(is_benchmark, self._session.items))

    def why_not(self, file: Path) -> BaseException | None:
        """What kept a file, or a folder above it, from being collected."""
        return next(filter(None, map(self._uncollected.get, (file, *file.parents))), None)

    def run(self, item: Any) -> None:
        """Raises what the test or a fixture of it raised."""
        faulthandler.enable()  # To this fork's own log.
        os.chdir(self._root)
        self._stopped.clear()
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        if self._stopped:
            raise self._stopped[0]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        early_config.known_args_namespace.cov_source = ()  # Coverage would slow every line.
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Iterator[None]:
        outcome: Any = yield
        if not (report := outcome.get_result()).passed:
            self._uncollected[collector.path] = _error(report)

    def pytest_deselected(self, items: Sequence[Any]) -> None:
        self.deselected += filter(self._is_benchmark, items)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if not report.passed:
            self._stopped.append(_error(report))

    def _finish(self) -> None:
        self._config.hook.pytest_sessionfinish(session=self._session, exitstatus=0)
        self._config._ensure_unconfigure()


def _error(report: Any) -> Exception:
    if hasattr(report, "wasxfail"):
        return Skip(f"expected to fail: {report.wasxfail}")
    if report.skipped:
        return Skip(report.longrepr[-1].replace("Skipped: ", "", 1))
    text = report.longreprtext  # pytest marks the lines of the error with an E.
    error = re.search(r"(?m)^E +(\w[\w.]*(Error|Exception)\b.*)", text)
    marked = error or re.search(r"(?m)^E +(.+)", text)
    gist = marked[1] if marked else text.rstrip().rpartition("\n")[2]
    return Reported(f"pytest: {gist}", text)
