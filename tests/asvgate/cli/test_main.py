"""The command's start: a signal ends it quietly, and Windows gets a plain refusal."""

import signal
import sys

import pytest

# Sends the signal from within the import of a module, as if it had come at that moment.
PROGRAM = """
import signal, sys

class Finaliser:
    def __del__(self):
        signal.raise_signal({number})

def plainly():
    signal.raise_signal({number})

def inside_a_library_that_raises_its_own_error():
    try:
        plainly()
    except BaseException:
        raise ImportError("initialization failed")

class Finder:
    def find_spec(self, name, *_):
        if name == {module!r}:
            {how}()

sys.meta_path.insert(0, Finder())
sys.argv = ["bin/asvgate", "check"]
from asvgate.cli.main import main
main()
"""


@pytest.mark.parametrize(
    ("number", "module", "how"),
    [
        (signal.SIGINT, "asvgate.cli", "plainly"),
        (signal.SIGINT, "typer", "inside_a_library_that_raises_its_own_error"),
        (signal.SIGTERM, "asvgate.actions.check", "inside_a_library_that_raises_its_own_error"),
        (signal.SIGTERM, "asvgate.actions.check", "Finaliser"),
    ],
)
def test_a_signal_during_the_imports_leaves_no_traceback(toy, number, module, how):
    program = PROGRAM.format(number=int(number), module=module, how=how)
    outcome = toy.execute(sys.executable, "-c", program)
    assert outcome.status in (128 + number, -number)
    assert outcome.stderr == ""


LIKE_WINDOWS = """
import os, runpy, signal, sys
del os.fork, os.killpg, signal.SIGHUP, signal.SIGKILL, signal.SIGALRM, signal.alarm
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios"]))
"""


@pytest.mark.parametrize("verb", ["compare", "run", "init"])
def test_on_windows_a_verb_is_refused_in_one_line(toy, verb):
    program = LIKE_WINDOWS + "runpy.run_module('asvgate', run_name='__main__')"
    outcome = toy.execute(sys.executable, "-c", program, verb)
    (line,) = outcome.text.splitlines()
    assert (outcome.status, "Cannot measure on Windows" in line) == (3, True)


def test_on_windows_a_program_gets_an_error_that_it_can_catch(toy):
    program = (
        "from asvgate import api\ntry: api.compare('main')\nexcept api.GateError as e: print(e)"
    )
    assert "on Windows" in toy.execute(sys.executable, "-c", LIKE_WINDOWS + program).stdout
