"""The Python tracer on threads whose calls overlap. Locks fix their order, and no clock does."""

import json
import subprocess
from pathlib import Path

import pytest

from asvgate.explaining import tracing
from tests.support.tools import require_python

SCRIPT = """
import _thread, json, sys, threading
from inside.calls import CallRecorder
from inside.names import Names

def held():
    lock = _thread.allocate_lock()
    lock.acquire()
    return lock

begin, entered, left, done = held(), held(), held(), held()

def leaf(): pass
def mine(): begin.release(), entered.acquire(), leaf()
def theirs(): entered.release(), left.acquire(), leaf()
def serve():
    while True:
        begin.acquire(), theirs(), done.release()

def alone(): leaf()
def overlapping():
    if not thread.ident:
        thread.start()
    mine(), left.release(), done.acquire()

thread = threading.Thread(target=serve, daemon=True)
if sys.argv[1] == "before":
    overlapping()
    while sys._current_frames()[thread.ident].f_code is not serve.__code__:
        pass
recorder, rounds = CallRecorder(Names()), []
for body in (alone, overlapping, overlapping):
    with recorder:
        body()
    rounds.append({" ".join(key): row for key, row in recorder.take().items()})
print(json.dumps([rounds, recorder.costs()]).replace("__main__.", "").replace("<string>.", ""))
"""


@pytest.mark.parametrize(
    ("python", "started"),
    [("3.8", "during"), ("3.14", "during"), ("3.14", "before")],
)
def test_overlapping_calls_keep_their_own_callers_and_times(python, started):
    command, folder = (
        [require_python(python), "-Bc", SCRIPT, started],
        Path(tracing.__file__).parent,
    )
    (alone, *rounds), costs = json.loads(subprocess.check_output(command, cwd=folder, timeout=60))

    assert alone["alone leaf"][0] == 1
    assert set(costs) == {"function", "built_in"}
    for rows in rounds:
        callers = {key: row[0] for key, row in rows.items() if key.endswith((" leaf", " mine"))}
        assert callers == {"overlapping mine": 1, "mine leaf": 1, "theirs leaf": 1}
        assert not {"mine theirs", "<tracer> theirs", "overlapping theirs"} & set(rows)
        for name in ("mine", "theirs"):
            callees = sum(row[3] for key, row in rows.items() if key.startswith(f"{name} "))
            assert rows[name][3] == pytest.approx(rows[name][2] + callees)
