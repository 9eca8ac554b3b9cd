"""The launcher ends as its program does, so that a crash is still told by its cause."""

import signal
import subprocess
import sys

import pytest

from asvgate.runners import launch


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("exit 0", 0),
        ("exit 139", 139),
        ("kill -SEGV $$", -signal.SIGSEGV),
        ("kill -KILL $$", -signal.SIGKILL),
        ("kill -TERM $$", -signal.SIGTERM),
        ("trap '' TERM; kill -TERM 0; exit 7", 7),
    ],
)
def test_the_status_is_the_programs(script, status, tmp_path):
    command = [sys.executable, "-S", launch.__file__, "sh", "-c", script]
    done = subprocess.run(command, cwd=tmp_path, start_new_session=True, check=False)
    assert done.returncode == status
