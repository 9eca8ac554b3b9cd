"""Which threads of a parent keep its workers from being forks."""

import subprocess
import sys
import sysconfig

import pytest

from asvgate import api

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only /proc lists native threads")

EXTENSION = """
#include <Python.h>
#include <pthread.h>
static void *idle(void *_) { for (;;) pause(); }
static PyObject *start(PyObject *self, PyObject *name) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    if (name) pthread_setname_np(thread, PyUnicode_AsUTF8(name));
    Py_RETURN_NONE;
}
static PyMethodDef methods[] = {{"start", start, METH_O}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "native", NULL, -1, methods};
PyMODINIT_FUNC PyInit_native(void) { start(NULL, NULL); return PyModule_Create(&definition); }
"""
IS_A_FORK = "PID = os.getpid()\ndef track_it(): return int(os.getpid() != PID)"


def compared(toy, suite, is_a_dependency=True):
    """`native` starts a thread as it is loaded."""
    folder = toy.scratch / "dependency" if is_a_dependency else toy.path / "toy"
    folder.mkdir(exist_ok=True)
    command = ["cc", f"-I{sysconfig.get_path('include')}", "-shared", "-fPIC", "-xc", "-"]
    subprocess.run([*command, "-o", folder / "native.so"], input=EXTENSION.encode(), check=True)
    loading = f"sys.path.append({str(folder)!r}); " if is_a_dependency else "from toy "
    toy.configure(launch_method=None)
    toy.commit(library="COST = 1", suite=f"import os, sys, toy\n{loading}import native\n{suite}")
    toy.commit(library="COST = 2")
    toy.enter()
    (case,) = api.compare("main~1", explain=False, all=True).cases
    return case


@pytest.mark.parametrize(
    ("statement", "is_forked"),
    [
        ("pass", 1),
        ("native.start('cuda0000340000e')", 1),
        ("native.start('pool')", 0),
        ("import threading as t; t.Thread(target=t.Event().wait, daemon=True).start()", 0),
    ],
)
def test_a_dependencys_housekeeping_allows_forks_and_other_threads_do_not(
    toy, statement, is_forked
):
    case = compared(toy, f"{statement}\n{IS_A_FORK}")
    assert (case.before, case.after) == (is_forked, is_forked)


def test_a_thread_that_the_projects_own_extension_starts_prevents_forks(toy):
    case = compared(toy, IS_A_FORK, is_a_dependency=False)
    assert (case.before, case.after) == (0, 0)


def test_a_slowdown_is_caught_in_a_case_that_needs_the_dependencys_thread_after_all(toy):
    suite = (
        "def track_it():\n    assert len(os.listdir('/proc/self/task')) > 1\n    return toy.COST"
    )
    assert compared(toy, suite).verdict == "slower"
