"""Only the cases that a change can reach are timed. Most tests here ask with --dry-run."""

import ast
import random
import shutil
import subprocess
import sys
import sysconfig
import textwrap

import pytest

from asvgate import api
from tests.support import bare_environment
from tests.support.selection import edit, reached, start
from tests.support.tools import require_python
from tests.support.wheels import write_wheel

CORE = '''
import functools, inspect, pathlib, subprocess, sys, threading, types
from . import config
from .config import *
LIMIT, SPARE = SIZE * 1, 1

class Shape:
    sides = 1
    def area(self): return 3

class Square(Shape):
    def area(self): return 1

def plain():
    """Documented."""
    return 1

def default(n=1): return n
def handle_csv(): return 1
def in_thread(found): found.append(1)
def threaded():
    thread = threading.Thread(target=in_thread, args=(found := [],))
    thread.start(), thread.join()
    return found[0]

def data(): return int(pathlib.Path(__file__).with_name("data.txt").read_text())
def listed(): return len(list(pathlib.Path(__file__).with_name("extras").iterdir()))
def by_globals(): return globals()["SPA" + "RE"]
def lazily():
    from . import late
    return late.VALUE

def helper(): return 1
def kernel(): return helper() + config.BLOCK
def compiled(): return len(inspect.getsource(kernel))

def rarely(): return 1
CALLS = [0]
def often():
    CALLS[0] += 1
    return CALLS[0] > 300 and rarely()

def checked(f): return f.__code__.co_argcount and f
@checked
def forward(x): return unused()

def shared(): return 1
def original(n=0): return unused() if n else shared()
def copy(f): return types.FunctionType(f.__code__, {"shared": shared}, "twin", (0,))
twin = copy(original)

def for_the_cache(): return 1
def unused(): return 1
'''
SUITE = """
import toy
from toy import config, core

def track_bystander(): return toy.other.bystander()
def track_plain(): return core.plain()
def track_default(): return core.default()
def track_limit(): return core.LIMIT
def track_sides(): return core.Square().sides
def track_handler(): return getattr(core, "handle_" + "CSV".lower())()
def track_optional(): return getattr(config, "OPTION", 1)
def track_thread(): return core.threaded()
def track_data(): return core.data()
def track_listed(): return core.listed()
def track_globals(): return core.by_globals()
def track_late(): return core.lazily()
def track_compiled(): return core.compiled()
def track_twin(): return core.twin()
def time_often(): core.often()

class Cached:
    def setup_cache(self): return core.for_the_cache()
    def track_cached(self, value): return value
"""
NATIVE = """
import ctypes, toy
def track_native():
    libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
    callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(toy.called_back)
    libc.pthread_create(ctypes.byref(thread), None, callback, None)
    return libc.pthread_join(thread, None)
def track_bystander(): return 1
"""
FILES = {
    "toy/__init__.py": "from . import config, core, other, plugins",
    "toy/config.py": "SIZE = 1\nBLOCK = 1\n",
    "toy/core.py": CORE,
    "toy/late.py": "VALUE = 1",
    "toy/other.py": "def bystander(): return 1\n",
    "toy/plugins.py": "HOOKS = []\ndef table(): return [1]\nTABLE = table()\n",
    "toy/quiet.py": "VALUE = 1",
    "toy/noisy.py": "import gc\ngc.disable()",
    "toy/data.txt": "1",
    "toy/extras/a.md": "",
    "benchmarks/suite.py": SUITE,
}
COPYING = (
    "python -c \"import shutil, site, sys; to = site.getsitepackages()[0] + '/toy'; "
    "shutil.rmtree(to, True); shutil.copytree(sys.argv[1], to)\" '{build_dir}/toy'"
)
ALL = None
# The file, the text to replace or else None to append, the new text, and the cases reached.
# `by_globals` may read any name of its module, so it comes with most of those.
EDITS = {
    "a comment and a docstring": (
        "toy/core.py",
        '"""Documented."""',
        '# Note\n\n    """Doc."""',
        "",
    ),
    "a function that nothing calls": ("toy/core.py", "unused(): return 1", "unused(): 2", ""),
    "a body": ("toy/core.py", '"""\n    return 1', '"""\n    return 3', "plain"),
    "a default": ("toy/core.py", "n=1", "n=3", "default globals"),
    "a constant, through a star": ("toy/config.py", "SIZE = 1", "SIZE = 3", "limit globals"),
    "an inherited attribute": ("toy/core.py", "sides = 1", "sides = 3", "sides globals"),
    "an override": ("toy/core.py", "def area(self): return 1", "pass", "sides globals"),
    "a computed name": ("toy/core.py", "csv(): return 1", "csv(): return 3", "handler"),
    "a name that was absent": ("toy/config.py", None, "OPTION = 3", "optional globals"),
    "another thread": ("toy/core.py", "append(1)", "append(3)", "thread"),
    "a data file": ("toy/data.txt", "1", "3", "data"),
    "a file in a listed folder": ("toy/extras/b.md", None, "", "listed"),
    "a module imported late": ("toy/late.py", "1", "3", "late"),
    "a kernel's callee": ("toy/core.py", "helper(): return 1", "helper(): return 3", "compiled"),
    "a kernel's constant": ("toy/config.py", "BLOCK = 1", "BLOCK = 3", "compiled globals"),
    "a copy's callee": ("toy/core.py", "shared(): return 1", "shared(): return 3", "twin"),
    "a late call": ("toy/core.py", "rarely(): return 1", "rarely(): return 3", "often"),
    "setup_cache": ("toy/core.py", "cache(): return 1", "cache(): return 3", "cached"),
    "a benchmark": ("benchmarks/suite.py", "core.plain()", "core.plain() + 1", "plain"),
    "a new benchmark": ("benchmarks/suite.py", None, "def track_new(): return 1", "new"),
    "an import of a quiet module": ("toy/other.py", None, "from . import quiet\nimport json", ""),
    "a page of the manual": ("docs/page.txt", None, "words", ""),
    "a function run on import": ("toy/plugins.py", "[1]", "[3]", ALL),
    "an effect on import": ("toy/plugins.py", None, "HOOKS.append(1)", ALL),
    "an import of a module with an effect": ("toy/other.py", None, "from . import noisy", ALL),
    "an import of a dependency": ("toy/other.py", None, "import json5", ALL),
    "a file that only native code could read": ("toy/weights.h5", None, "3", ALL),
    "a new setup": ("benchmarks/suite.py", None, "def setup(*_): pass", ALL),
}


def wrongly_followed(toy, files, titles):
    base, wrong = start(toy, files), {}
    for title in titles:
        *change, expected = EDITS[title]
        edit(toy, base, *change)
        names, is_all = reached(base)
        if not (is_all if expected is ALL else names == set(expected.split())):
            wrong[title] = names
    return wrong


def test_each_kind_of_edit_reaches_its_cases_whichever_side_was_recorded(toy):
    assert wrongly_followed(toy, FILES, EDITS) == {}


@pytest.mark.lengthy
@pytest.mark.parametrize(("python", "syntax"), [("3.8", ""), ("3.14", "[T]")])
def test_the_oldest_and_the_newest_python_are_watched_too(toy, python, syntax):
    require_python(python)
    toy.configure(environment_type="virtualenv", pythons=[python], thin=None, plugins=None)
    toy.configure(build_command=[], uninstall_command=[], install_command=[COPYING])
    files = FILES | {"toy/core.py": CORE.replace("def plain(", f"def plain{syntax}(")}
    titles = ["a body", "another thread", "a data file", "a kernel's callee", "a late call"]
    assert wrongly_followed(toy, files, [*titles, "a name that was absent"]) == {}

    base = start(toy, {"toy/__init__.py": "def called_back(_): 1", "benchmarks/suite.py": NATIVE})
    edit(toy, base, "toy/__init__.py", "1", "int()")
    assert reached(base)[0] == {"native"}


@pytest.mark.parametrize(
    "line", ["from . import noisy", "import json5", "from json5 import tool", "HOOKS.append(1)"]
)
def test_taking_an_effect_away_reaches_all_too(toy, line):
    files = {"toy/__init__.py": "import json5.lib\n" * ("tool" in line) + f"HOOKS = []\n{line}"}
    suite = "import toy\ndef track_it(): return 1"
    base = start(toy, files | {"toy/noisy.py": FILES["toy/noisy.py"], "benchmarks/suite.py": suite})
    edit(toy, base, "toy/__init__.py", line, "")
    assert reached(base) == ({"it"}, True)


REGISTRY = "KINDS = []\nclass Base:\n    def __init_subclass__(cls): KINDS.append(cls)\n"
LAZY = "import importlib\ndef __getattr__(n): return getattr(importlib.import_module('toy.a'), n)"
# The package on one side, what replaces some of it on the other, and what the case returns.
SUBTLE = {
    "a lazy attribute": (LAZY, ("toy/a.py", "SIZE = 1", "SIZE = 3"), "SIZE"),
    "a subclass's module": (
        f"{REGISTRY}from . import p",
        ("from . import p", ""),
        "len(toy.KINDS)",
    ),
    "a base class": (f"{REGISTRY}class P(Base): pass", ("P(Base)", "P"), "len(toy.KINDS)"),
    "a submodule that a star loads": (
        "R = {}\n__all__ = ['R']\nfrom . import star",
        ("['R']", "['R', 'x']"),
        "len(toy.R)",
    ),
    "a registry of subclasses": (
        "class B: pass\nclass C(B): n = 1\nKINDS = {c.__name__: c for c in B.__subclasses__()}",
        ("n = 1", "n = 3"),
        "toy.KINDS['C'].n",
    ),
    "a listed subclass's constant": (
        "from .a import SIZE\nclass B: pass\nclass C(B): n = SIZE\n"
        "def f(): return B.__subclasses__()",
        ("toy/a.py", "1", "3"),
        "toy.f()[0].n",
    ),
    "an iterator that two statements share": (
        "IDS = iter(range(9))\nA = dict(zip('a', IDS))\nB = dict(zip('b', IDS))",
        ("'a'", "'xyz'"),
        "toy.B['b']",
    ),
    "a lookup that adds an entry": (
        "import collections\nD = collections.defaultdict(int)\n#",
        ("#", "X = D['x']"),
        "len(toy.D)",
    ),
    "a future import": (
        "from __future__ import annotations\ndef f():\n    def g(x: list[int]): pass",
        ("from __future__ import annotations", ""),
        "toy.f() or 1",
    ),
    "an annotation that a call reads": (
        "import functools\nf = functools.singledispatch(lambda x: 1)\n"
        "def g(x: int): return 3\nf.register(g)",
        ("x: int", "x: bool"),
        "toy.f(1)",
    ),
    "an import that moves past a copy": (
        "R = {}\nCOPY = dict(R)\nfrom . import x",
        ("COPY = dict(R)\nfrom . import x", "from . import x\nCOPY = dict(R)"),
        "len(toy.COPY)",
    ),
    "the order of late imports": (
        "R = {}\ndef f():\n    from . import late\n    return R[0]",
        ("toy/late.py", "x, y", "y, x"),
        "toy.f()",
    ),
    "a new hook for subclasses": (
        "KINDS = []\nclass Base:\n    pass\nfrom . import p",
        ("pass", "def __init_subclass__(cls): KINDS.append(cls)"),
        "len(toy.KINDS)",
    ),
    "a subclass that is only listed": (
        "class Base: pass\ndef kinds(): return Base.__subclasses__()\nclass A(Base): pass\n#",
        ("#", "class B(Base): pass"),
        "len(toy.kinds())",
    ),
    "the order of imports": ("R = {}\nfrom . import x, y", ("x, y", "y, x"), "toy.R[0]"),
    "a star's place": ("from .a import *\nSIZE = 2\n#", ("#", "from .a import *"), "toy.SIZE"),
    "a decorator with a usual name": (
        "R = []\ndef kernel(f): R.append(f)\n@kernel\ndef f(): pass",
        ("@kernel\n", ""),
        "len(toy.R)",
    ),
    "a method with a usual name": (
        "import contextvars\nV = contextvars.ContextVar('v')\n_ = V.set(1)",
        ("set(1)", "set(2)"),
        "toy.V.get()",
    ),
    "a package that is only listed": (
        "import pkgutil",
        ("toy/new/__init__.py", None, ""),
        "len(list(toy.pkgutil.iter_modules(toy.__path__)))",
    ),
    "a package in a module's place": ("from . import a", ("toy/a/__init__.py", None, ""), "1"),
    "a local variable that a decorator sees": (
        "def names(f): return f.__code__.co_varnames\n@names\ndef f(): a = 1",
        ("a = 1", "a = b = 1"),
        "len(toy.f)",
    ),
    "a docstring that a function reads": (
        "def rule(): 'a'\ndef f(): return len(rule.__doc__)",
        ("'a'", "'abc'"),
        "toy.f()",
    ),
    "a docstring that is read on import": ("'a'\nN = len(__doc__)", ("'a'", "'abc'"), "toy.N"),
    "an annotation": (
        "import typing\nT = int\ndef f(x: 'T'): pass",
        ("T = int", "T = float"),
        "len(toy.typing.get_type_hints(toy.f)['x'].__name__)",
    ),
}


@pytest.mark.parametrize(("package", "change", "value"), SUBTLE.values(), ids=SUBTLE)
def test_a_subtle_edit_is_followed_in_both_directions(toy, package, change, value):
    suite = "import toy\n" + "from toy import SIZE\n" * (value == "SIZE")
    files = {
        "toy/__init__.py": package,
        "toy/a.py": "SIZE = 1",
        "toy/late.py": "from . import x, y",
        "toy/star.py": "from . import *",
        "toy/p.py": "from . import Base\nclass P(Base): pass",
        "toy/x.py": "from . import R\nR[0] = 1",
        "toy/y.py": "from . import R\nR[0] = 2",
        "benchmarks/suite.py": f"{suite}def track_it(): return {value}",
    }
    base = start(toy, files)
    head = edit(toy, base, *["toy/__init__.py", *change][-3:])
    assert reached(base, head) == ({"it"}, True)
    shutil.rmtree(toy.path / ".asv/env/footprints")
    assert reached(head, base) == ({"it"}, True)


def test_a_hook_for_one_family_of_classes_does_not_make_all_others_reach_every_case(toy):
    library = f"{REGISTRY}class Other(dict): size = 1"
    suite = "import toy\ndef track_it(): return toy.Other.size\ndef track_bystander(): return 1"
    base = start(toy, {"toy/__init__.py": library, "benchmarks/suite.py": suite})
    edit(toy, base, "toy/__init__.py", "size = 1", "size = 3")
    assert reached(base)[0] == {"it"}


def test_a_version_that_comes_from_the_commit_reaches_no_case(toy):
    install = """
    import os, shutil, site, sys
    target = site.getsitepackages()[0]
    shutil.copytree(sys.argv[1] + "/toy", target + "/toy", dirs_exist_ok=True)
    os.makedirs(info := f"{target}/toy-1+g{sys.argv[2]}.dist-info", exist_ok=True)
    open(info + "/METADATA", "w").write(f"Name: toy\\nVersion: 1+g{sys.argv[2]}")
    open(info + "/direct_url.json", "w").write("{}")
    release = open(sys.argv[1] + "/release").read()
    open(target + "/toy/_version.py", "w").write(f"version = '{release}.dev1+g{sys.argv[2][:9]}'")
    """
    shutil.copy(bare_environment.__file__, toy.path)
    toy.configure(plugins=[".bare_environment"], environment_type="bare", thin=None)
    toy.configure(build_command=[], uninstall_command=[])
    toy.configure(install_command=["python {conf_dir}/install.py {build_dir} {commit}"])
    library = "from importlib.metadata import version\n__version__ = version('toy')\nSPARE = 1"
    suite = "import toy._version\ndef track_it(): return len(toy._version.version)"
    files = {"install.py": install, "toy/__init__.py": library, "benchmarks/suite.py": suite}
    base = start(toy, files | {"release": "1.0"})
    edit(toy, base, "toy/__init__.py", "SPARE = 1", "SPARE = 3")
    assert reached(base)[0] == set()
    edit(toy, base, "release", "1.0", "2.0")
    assert reached(base)[0] == {"it"}


def test_odd_files_in_the_repository_do_not_stop_the_selection(toy):
    files = {"enum.py": "", "types.py": "", "docs/caf\udce9.txt": "", "toy/__init__.py": "A = 1"}
    base = start(toy, files | {"benchmarks/suite.py": "import toy\ndef track_it(): return 1"})
    edit(toy, base, "toy/__init__.py", "1", "2")
    assert reached(base)[0] == set()


def test_a_bisect_times_only_the_ends_and_the_culprit_if_no_other_commit_reaches_the_case(toy):
    suite = "import toy\ndef track_it(): return toy.COST"
    commits = [start(toy, {"toy/__init__.py": "COST = 1", "benchmarks/suite.py": suite})]
    commits += [toy.commit(library=f"COST = {1 + (n >= 5)}\nOTHER = {n}") for n in range(1, 9)]

    result = api.bisect(commits[0], explain=False)

    assert ([each.bad for each in result.culprits], result.comparisons) == ([commits[5]], 2)


def test_a_slowdown_is_timed_and_the_report_says_what_reached_it(untraced_toy):
    toy = untraced_toy
    base = start(toy, FILES)
    toy.write("toy/other.py", "def bystander(): return 3")
    toy.write("toy/core.py", CORE.replace("unused(): return 1", "unused(): return 2"))
    toy.commit()

    outcome = toy.judge("compare", base)

    first, *others = outcome.json["cases"]
    assert (outcome.status, first["reached_by"]) == (1, ["toy/other.py: bystander"])
    assert {(each["verdict"], each["ratio"]) for each in others} == {("unaffected", None)}
    assert "1 of 16 cases can be affected" in outcome.json["summary"]
    assert outcome.json["notices"][0].endswith("reaches: toy/core.py: unused.")


def test_a_change_that_reaches_nothing_passes_unless_all_are_asked_for(untraced_toy):
    toy, log = untraced_toy, untraced_toy.scratch / "log"
    suite = f"def track_it(): return open({str(log)!r}, 'a').write('.')"
    base = start(toy, {"toy/__init__.py": "", "benchmarks/suite.py": suite})
    toy.commit(library="# A comment")

    outcome = toy.judge("continuous", base, "--strict")

    assert (outcome.status, outcome.verdicts) == (0, {"suite.track_it": "unaffected"})
    assert not log.exists()
    assert toy.judge("compare", base, "--all").verdicts == {"suite.track_it": "same"}


def test_what_cannot_be_watched_is_always_timed(toy):
    suite = """
    import multiprocessing, subprocess, sys, toy
    from asv_runner.benchmarks.mark import SkipNotImplemented
    def track_child(): return subprocess.call([sys.executable, "-c", ""])
    def track_pool():
        with multiprocessing.get_context("spawn").Pool(1) as pool: return pool.apply(int)
    def peakmem_whole(): pass
    def timeraw_raw(): return "pass"
    async def time_unawaited(): toy.called_back(0)
    def track_fails(): raise OSError
    def track_skips(): raise SkipNotImplemented
    """
    suite = textwrap.dedent(suite) + NATIVE
    base = start(toy, {"toy/__init__.py": "def called_back(_): 1", "benchmarks/suite.py": suite})
    edit(toy, base, "toy/__init__.py", "1", "pass; int()")
    assert reached(base)[0] == {
        "child",
        "pool",
        "whole",
        "raw",
        "fails",
        "skips",
        "native",
        "unawaited",
    }


def test_a_compiled_module_reaches_the_cases_that_load_it(toy):
    def build(value, folder):
        (toy.scratch / folder).mkdir()
        (toy.scratch / folder / "a.c").write_text(f"int value(void) {{ return {value}; }}")
        command = ["cc", "-g", "-shared", "-o", toy.path / "toy/a.so", "a.c"]
        subprocess.run(command, cwd=toy.scratch / folder, check=True)
        return toy.commit()

    suite = """
    import ctypes, toy
    def track_native(): return ctypes.CDLL(toy.__path__[0] + "/a.so").value()
    def track_bystander(): return 1
    """
    start(toy, {"toy/__init__.py": "", "benchmarks/suite.py": suite})
    base, rebuilt, changed = build(1, "here"), build(1, "elsewhere"), build(3, "changed")
    assert [reached(base, head)[0] for head in (rebuilt, changed)] == [set(), {"native"}]


def test_a_file_that_one_case_opens_also_reaches_one_that_hands_it_to_native_code(toy):
    suite = """
    import ctypes, toy
    PATH = toy.__path__[0] + "/data.bin"
    def track_python(): return len(open(toy.__path__[0] + "/data" + ".bin").read())
    def track_native(): return ctypes.CDLL(None).open(PATH.encode(), 0)
    def track_bystander(): return 1
    """
    base = start(toy, {"toy/__init__.py": "", "toy/data.bin": "1", "benchmarks/suite.py": suite})
    edit(toy, base, "toy/data.bin", "1", "333")
    assert reached(base)[0] == {"python", "native"}


def test_a_constant_that_a_compiled_module_copies_on_import_reaches_its_users(toy):
    source = """
    #include <Python.h>
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "fast"};
    PyMODINIT_FUNC PyInit_fast(void) {
        PyObject *module = PyModule_Create(&definition), *a = PyImport_ImportModule("toy.a");
        PyModule_AddObject(module, "COPY", PyObject_GetAttrString(a, "SIZE"));
        return module;
    }
    """
    include = f"-I{sysconfig.get_path('include')}"
    command = ["cc", include, "-shared", "-fPIC", "-o", "fast.so", toy.write("toy/fast.c", source)]
    subprocess.run(command, cwd=toy.path / "toy", check=True)
    suite = "from toy.fast import COPY\ndef track_it(): return COPY"
    files = {"toy/__init__.py": "from . import fast", "toy/a.py": "SIZE = 1"}
    base = start(toy, files | {"benchmarks/suite.py": suite})
    edit(toy, base, "toy/a.py", "1", "3")
    assert reached(base)[0] == {"it"}


def test_a_variable_of_the_matrix_reaches_all(toy):
    toy.configure(matrix={"env_nobuild": {"LEVEL": ["1"]}})
    base = start(toy, {"toy/__init__.py": "", "benchmarks/suite.py": "def track_it(): return 1"})
    toy.configure(matrix={"env_nobuild": {"LEVEL": ["2"]}})
    toy.commit()
    (case,) = api.compare(base, dry_run=True).cases
    assert case.reached_by == ("the variable LEVEL",)


def test_a_dependencys_version_reaches_the_cases_that_load_it(toy):
    wheels = toy.scratch / "wheels"
    for version in "12":
        write_wheel(wheels, "gadget", version, f"VALUE = {version}")
    toy.env["ASVGATE_WHEELS"] = str(wheels)
    toy.configure(thin={"packages": ["toy"], "pins": "pins.txt"})
    suite = "def track_uses(): import gadget; return gadget.VALUE\ndef track_bystander(): return 1"
    files = {"toy/__init__.py": "", "pins.txt": "gadget==1", "benchmarks/suite.py": suite}
    base = start(toy, files)
    edit(toy, base, "pins.txt", "1", "2")

    cases = api.compare(base, dry_run=True).cases

    assert {case.name: case.reached_by for case in cases} == {
        "suite.track_uses": ("the dependency gadget",),
        "suite.track_bystander": (),
    }


def test_pytests_fixtures_and_parameters_belong_to_their_cases(toy):
    toy.git("clean", "-qfd", "benchmarks")
    toy.configure(benchmark_dir="tests")
    toy.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_benchmark.plugin"}
    tests = """
    import pytest, toy
    def test_fixture(benchmark, data): benchmark.pedantic(len, [data])
    @pytest.mark.parametrize("size", toy.SIZES, ids=["one"])
    def test_sizes(benchmark, size): benchmark.pedantic(bytes, [size])
    def unused():
        "doctest reads its code, to find this line."
        return toy.make()
    """
    files = {
        "asvgate.toml": 'runner = "pytest-benchmark"',
        "pyproject.toml": "[tool.ruff]\nline-length = 88\n"
        "[tool.pytest.ini_options]\naddopts = '--doctest-modules'",
        "toy/__init__.py": "SIZES = [1]\ndef make(): return 'x'",
        "tests/conftest.py": "import pytest, toy\n@pytest.fixture\ndef data(): return toy.make()",
        "tests/test_a.py": tests,
    }
    base, found = start(toy, files), []
    for old, new in (("'x'", "'xx'"), ("[1]", "[3]")):
        edit(toy, base, "toy/__init__.py", old, new)
        found.append(reached(base)[0])
    edit(toy, base, "pyproject.toml", "88", "99")
    assert [*found, reached(base)[0]] == [{"fixture"}, {"sizes(one)"}, set()]


def test_a_pyperf_script_is_reached_through_what_it_times(toy):
    toy.git("clean", "-qfd", "benchmarks")
    script = "import pyperf, toy\nrunner = pyperf.Runner(loops=1, values=1, warmups=0)\n"
    files = {
        "asvgate.toml": 'runner = "pyperf"',
        "toy/__init__.py": "def a(): return 1\ndef b(): return 2",
        "benchmarks/bench.py": script
        + "for n in 'ab': runner.bench_func(f'_{n}', getattr(toy, n))",
    }
    base = start(toy, files)
    edit(toy, base, "toy/__init__.py", "2", "3")
    assert reached(base)[0] == {"b"}


def generated(generator):
    """Modules of constants, functions and classes, each built on some earlier ones."""
    values, modules = ["1"], {}
    for module in range(4):
        lines = [f"from . import m{earlier}" for earlier in range(module)]
        own = []
        for number in range(5):
            name, (a, b) = f"x{module}{number}", generator.choices([*values, *own], k=2)
            text, use = generator.choice(
                [
                    ("{n} = 2 + {c}", "{m}{n}"),
                    ("def {n}(d=2 + {c}): return 3 * d + {b}", "{m}{n}()"),
                    ("def {n}(): return 5 + {a}", "{m}{n}()"),
                    ("{n} = {{'k': lambda: 2 * {a}}}", "{m}{n}['k']()"),
                    (
                        "class B{n}:\n    v = 7\n    def f(self): return self.v + {a}\n"
                        "class {n}(B{n}):\n    def f(self): return 2 + super().f()",
                        "{m}{n}().f()",
                    ),
                ]
            )
            # A call on import would make most edits reach every case, and so prove little.
            c = generator.choice([each for each in (*values, *own) if "(" not in each])
            lines.append(text.format(n=name, a=a, b=b, c=c))
            own.append(use.format(m="", n=name))
        modules[f"toy/m{module}.py"] = "\n".join(lines)
        values += [f"m{module}.{each}" for each in own]
    return modules, values[1:]


def mutated(source, generator):
    tree = ast.parse(source)
    numbers = [n for n in ast.walk(tree) if type(getattr(n, "value", None)) is int]
    subclasses = [n for n in ast.walk(tree) if isinstance(n, ast.ClassDef) and n.bases]
    if isinstance(node := generator.choice(numbers + subclasses), ast.ClassDef):
        node.body = [ast.Pass()]
    else:
        node.value += 10
    return ast.unparse(tree)


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.lengthy)])
def test_no_random_edit_that_changes_a_value_leaves_its_case_unaffected(toy, seed):
    generator = random.Random(seed)
    modules, uses = generated(generator)
    header = "from toy import m0, m1, m2, m3\n"
    suite = "".join(f"def track_{at}(): return {use}\n" for at, use in enumerate(uses))
    base = start(toy, modules | {"toy/__init__.py": "", "benchmarks/suite.py": header + suite})

    def values():
        program = f"{header}print({', '.join(uses)})"
        return toy.execute(sys.executable, "-B", "-c", program).stdout.split()

    before, spared = values(), 0
    for _ in range(10):
        name = generator.choice(list(modules))
        edit(toy, base, name, modules[name], mutated(modules[name], generator))
        changed = {str(at) for at, value in enumerate(values()) if value != before[at]}
        names, _ = reached(base)
        assert changed <= names
        spared += len(uses) - len(names)
    assert spared > 4 * len(uses)
