"""The tracers in real processes. Verdicts are scripted, and only counts and sizes are asserted."""

import re
import shutil
import subprocess
import sys

import pytest

from asvgate.explaining import cases
from asvgate.explaining.causes import native
from asvgate.explaining.tracing import tracing
from asvgate.explaining.tracing.inside import cupti
from asvgate.model.explanation import NOT_TRACED, CopyChange, DriverCallChange, Explanation
from asvgate.model.verdicts import Verdict

MIB = 1 << 20
UNMATCHED = (20, 40)
"""Far from the time of any call here, so that none is blamed for its time."""

LIBRARY = """\
import copy

class Store:
    def get(self, rows):
        return [«dict|copy.deepcopy»(row) for row in rows]

def tick():
    «pass|divmod(1, 1)»

def peak():
    kept = b"k" * (16 << 20)
    return len(b"t" * («1|48» << 20)) + len(kept)

def build():
    scratch = [0] * «1|300_000»
    return [None] * «10|50_000»

«|import colorsys»
"""
SUITE = """
import contextlib, toy

class Rows:
    def setup(self):
        self.rows = [{"id": [1]}] * 7
        toy.Store().get(self.rows)

    def time_get(self):
        toy.Store().get(self.rows)

def time_tick():
    abs(1)

def track_first():
    toy.tick()
    return 1

def peakmem_temporary():
    toy.peak()

def mem_list():
    return toy.build()

def timeraw_import():
    return "import toy"

@contextlib.contextmanager
def sampling():
    def sample(number):
        for _ in range(number + 3):
            toy.tick()
        return 1.0
    yield sample

def track_hooked():
    return 1

track_hooked.sampling, track_hooked.unit = sampling, "seconds"
"""


def version(text, side):
    return re.sub(r"«(.*?)\|(.*?)»", lambda found: found[side + 1], text)


def commit_both(toy, library, suite):
    for side in (0, 1):
        toy.commit(library=version(library, side), suite=suite)


def counts(explanation):
    return {f.name: (f.calls_before, f.calls_after) for f in explanation.functions}


def test_each_kind_of_benchmark_is_traced_for_its_timed_part_alone(toy, explain):
    del toy.env["ASV_PYTHONPATH"]  # `mem_` needs Pympler.
    commit_both(toy, LIBRARY, SUITE)
    found = explain(
        **dict.fromkeys(["time_get", "track_first", "track_hooked", "timeraw_import"], UNMATCHED),
        peakmem_temporary=(40 * MIB, 87 * MIB),
        mem_list=(100, 400_000),
    )
    get = found["time_get"]
    first = get.functions[0]
    assert (first.name, first.file, first.path) == ("copy.deepcopy", "copy.py", ("toy.Store.get",))
    assert (first.calls_before, first.calls_after) == (0, 7)
    assert get.summary.endswith("from toy.Store.get (toy/__init__.py:5).")
    assert (get.file, get.line, get.missing) == ("toy/__init__.py", 5, ())
    assert {f.name: f.changed for f in get.functions[1:]} == {"toy.Store.get": True}
    assert counts(found["track_first"])["divmod"] == (0, 1)
    assert counts(found["track_hooked"])["divmod"] == (0, 1)
    assert "imports colorsys" in found["timeraw_import"].summary
    assert found["timeraw_import"].line == 18
    (peak,) = found["peakmem_temporary"].memory
    assert (peak.file, peak.line) == ("toy/__init__.py", 12)
    assert peak.bytes_after - peak.bytes_before == pytest.approx(47 * MIB, rel=0.1)
    (held,) = found["mem_list"].memory
    assert (held.line, held.code) == (16, "return [None] * 50_000")
    assert held.bytes_after == pytest.approx(400_000, rel=0.01)


def test_code_that_only_moved_gets_empty_lists(toy, explain):
    library = LIBRARY.replace("«dict|", "«copy.deepcopy|")
    commit_both(toy, library, SUITE)
    toy.write("toy/elsewhere.py", "\n\n" + (toy.path / "toy/__init__.py").read_text())
    toy.commit(library="from toy.elsewhere import *")
    (found,) = explain(Verdict.SAME, time_get=(1e-3, 1e-3)).values()
    assert found == Explanation("No difference was found: both commits make the same calls.")


def test_a_tracer_that_crashes_or_hangs_is_named_and_costs_no_verdict(toy, explain, monkeypatch):
    suite = """
    import ctypes, os, sys, toy
    def is_traced():
        return any(name.startswith("_asvgate_tracers") for name in sys.modules)
    def time_crash():
        if is_traced():
            os.abort()
    def time_hang():
        if is_traced():
            ctypes.PyDLL(None).sleep(600)  # With the GIL held.
    def time_slow():
        raise AssertionError("it must not be called")
    """
    commit_both(toy, "", suite)
    found = explain(thorough=False, time_crash=(1e-3, 2e-3), time_slow=(3, 6))
    monkeypatch.setattr(cases, "_SECONDS", 0.4)
    found |= explain(thorough=False, time_hang=(1e-3, 2e-3))
    assert {each.summary for each in found.values()} == {NOT_TRACED}
    assert "signal 6" in found["time_crash"].missing[0]
    assert "it took over 200 ms" in found["time_hang"].missing[0]
    assert "One call takes 6 s" in found["time_slow"].missing[0]


DRIVER = """\
import ctypes, os

def load(name):
    global cuda
    cuda = ctypes.CDLL(os.path.join(os.environ["TOY_LIBRARIES"], name))

def switch_on(name):
    ctypes.c_int.in_dll(cuda, name).value = 1

def scale():
    cuda.upload(«2|1», 4096)
    «pass|cuda.driver_call(b"cuStreamSynchronize"), abs(0)»
    cuda.launch(«64|1», «1_000_000|2_000_000_000»)
"""
DRIVER_SUITE = """
import toy

class Cuda:
    params = ["works", "is_held", "crashes", "is_absent"]

    def setup(self, cupti):
        toy.load("libdriver.so" if cupti == "is_absent" else "libcupti.so.13")
        if cupti in ("is_held", "crashes"):
            toy.switch_on(cupti)
        toy.scale()

    def time_it(self, cupti):
        toy.scale()
"""


def test_cupti_is_read_and_without_it_the_python_part_stands(toy, explain, scripted_driver):
    shutil.copy(scripted_driver, scripted_driver.with_name("libdriver.so"))
    commit_both(toy, DRIVER, DRIVER_SUITE)
    reasons = {"is_held": "another profiler", "crashes": "signal 11", "is_absent": "no libcupti"}
    if any(cupti._candidates()):
        del reasons["is_absent"]
    names = {f"time_it({each!r})": (20, 22) for each in ("works", *reasons)}
    works, *others = explain(thorough=True, **names).values()
    assert works.cuda == (DriverCallChange("cuStreamSynchronize", 0, 1, "toy/__init__.py", 12),)
    (kernel,) = works.kernels
    assert kernel.name == "void ops::scale<float>(float*)"
    assert (kernel.calls_before, kernel.calls_after) == (1, 1)
    assert (kernel.seconds_before, kernel.seconds_after) == pytest.approx((0.001, 2))
    assert (kernel.shape_before, kernel.shape_after) == ("<<<(64, 2), 128>>>", "<<<(1, 2), 128>>>")
    assert works.copies == (
        CopyChange("pageable host to device", 0, 1, 0, 4096),
        CopyChange("pinned host to device", 1, 0, 4096, 0),
    )
    assert (works.line, works.missing) == (13, ())
    for each, reason in zip(others, reasons.values(), strict=True):
        assert (counts(each)["abs"], each.cuda) == ((0, 1), ())
        assert each.missing[0].startswith("CUDA was not traced")
        assert reason in each.missing[0]


@pytest.mark.parametrize("imports", ["time", "time, numpy"])
def test_native_frames_are_wanted_only_if_the_case_has_compiled_code(
    toy, explain, monkeypatch, imports
):
    library = f"import {imports}\ndef f():\n    for _ in range(«1000|200_000»): pass"
    commit_both(toy, library, "import toy\ndef time_it(): toy.f()")
    monkeypatch.setattr(tracing.Tracing, "has_spy", False)
    found = explain(time_it=(1e-5, 2e-3))["time_it"]
    assert any("py-spy" in each for each in found.missing) == ("numpy" in imports)


def test_a_cause_that_another_case_has_shown_needs_no_second_look(toy, explain, monkeypatch):
    library = "import time\ndef f(): time.sleep(«0.001|0.02»)\ndef g(): time.sleep(«0.001|0.02»)"
    calls = {"a": "f", "b": "f", "c": "g"}
    suite = "import toy\n" + "".join(f"def time_{n}(): toy.{f}()\n" for n, f in calls.items())
    commit_both(toy, library, suite)
    again, look_again = [], tracing.Tracing.look_again
    monkeypatch.setattr(cases, "_SECONDS", 60)
    monkeypatch.setattr(
        tracing.Tracing, "look_again", lambda *given: again.append(1) or look_again(*given)
    )
    found = explain(thorough=False, **{f"time_{name}": (0.001, 0.02) for name in calls})
    assert ["toy.f" in each.summary for each in found.values()] == [True, True, False]
    assert len(again) == 2


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs cc on Linux")
def test_py_spy_finds_the_compiled_function(toy, explain, monkeypatch):
    source = (
        "int usleep(int); void «quick|slow»() { usleep(2000); } void work() { «quick|slow»(); }"
    )
    for side in (0, 1):
        command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", toy.scratch / f"libwork{side}.so"]
        subprocess.run(command, input=version(source, side), text=True, check=True)
    library = f"import ctypes\nwork = ctypes.CDLL('{toy.scratch}/libwork«0|1».so').work"
    commit_both(toy, library, "import toy\ndef time_work():\n    toy.work()")
    monkeypatch.setattr(cases, "_SAMPLED_THOROUGHLY", 0.6)
    monkeypatch.setattr(native, "_FEWEST_SAMPLES", 5)
    monkeypatch.setattr(native, "_STANDARD_ERRORS", 0)
    found = explain(time_work=(1e-6, 2e-3))["time_work"]
    assert "in the compiled code of slow (libwork1.so)" in found.summary, found


@pytest.mark.gpu
def test_a_real_driver_call_kernel_and_copy_are_seen(toy, explain):
    pytest.importorskip("torch")
    del toy.env["CUDA_VISIBLE_DEVICES"]
    library = "import torch\ndef scale(x):\n    «pass|x[0].item(), x + 1»\n    return x * 2\n"
    suite = """
    import torch, toy
    class Scale:
        def setup(self):
            self.x = torch.ones(256, device="cuda")
            toy.scale(self.x)
        def time_it(self):
            toy.scale(self.x)
    """
    commit_both(toy, library, suite)
    found = explain(time_it=(1e-5, 3e-5))["time_it"]
    assert "waits for the GPU 1 more time" in found.summary
    assert DriverCallChange("cuStreamSynchronize", 0, 1, "toy/__init__.py", 3) in found.cuda
    assert found.copies == (CopyChange("device to pinned host", 0, 1, 0, 4),)
    assert "at::native::" in found.kernels[0].name
    assert (found.kernels[0].calls_before, found.kernels[0].calls_after) == (0, 1)


def test_an_undecided_case_is_explained_only_if_its_counts_differ(toy, explain):
    commit_both(toy, LIBRARY, SUITE)
    found = explain(Verdict.UNDECIDED, False, time_get=(1e-3, 1.1e-3), time_tick=(1e-3, 1.1e-3))
    assert "7 more calls of copy.deepcopy, from" in found["time_get"].summary
    assert found["time_tick"] is None


def test_every_thread_is_traced_whenever_it_was_started(toy, explain):
    library = """\
import concurrent.futures, copy, threading
POOL = concurrent.futures.ThreadPoolExecutor(1)
POOL.submit(int).result()
def work(): return [«dict|copy.deepcopy»({}) for _ in range(3)]
def in_the_pool(): POOL.submit(work).result()
def in_a_new_thread():
    thread = threading.Thread(target=work)
    thread.start(), thread.join()
"""
    suite = "import toy\ndef time_old(): toy.in_the_pool()\ndef time_new(): toy.in_a_new_thread()"
    toy.configure(launch_method=None)
    commit_both(toy, library, suite)
    for found in explain(time_old=UNMATCHED, time_new=UNMATCHED).values():
        assert counts(found)["copy.deepcopy"] == (0, 3)
        assert found.summary.endswith("from toy.work (toy/__init__.py:4).")
