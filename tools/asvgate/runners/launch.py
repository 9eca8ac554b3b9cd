"""A script that runs the command in its arguments, and ends as that ends.

On Linux a program's peak of memory starts at that of the process that started it. This one is
small; asvgate's own would hide every peak below 80 MB.
"""

import contextlib
import os
import signal
import sys

if __name__ == "__main__":
    # A benchmark may signal its own process group.
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, signal.Signals)
    pid = os.fork()
    if not pid:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)
        with contextlib.suppress(AttributeError, ImportError, OSError):
            import ctypes

            personality = ctypes.CDLL(None).personality  # See `measure.layout`.
            personality(personality(0xFFFFFFFF) | 0x240000)  # NO_RANDOMIZE, COMPAT_LAYOUT
        os.execvp(sys.argv[1], sys.argv[1:])
    status = os.waitpid(pid, 0)[1]
    if os.WIFSIGNALED(status):
        with contextlib.suppress(OSError):  # SIGKILL has no other action.
            signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [os.WTERMSIG(status)])
        os.kill(os.getpid(), os.WTERMSIG(status))
    os._exit(os.WEXITSTATUS(status))
