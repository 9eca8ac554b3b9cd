"""A signal ends the command quietly, wherever it finds it."""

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
    # A job in the background inherits an ignored SIGINT.
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    outcome = toy.execute(sys.executable, "-c", listen + program)
    assert outcome.status in (128 + number, -number)
    assert outcome.stderr == ""
