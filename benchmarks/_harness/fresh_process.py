"""A sampler for what happens only once in a process, such as an import."""

import subprocess
import sys

from .timing import Sampler


def in_fresh_process(statement: str) -> Sampler:
    """The time of `statement` in a new interpreter, without its start and exit."""
    script = "\n".join(
        [
            "import os, time",
            "start = time.perf_counter()",
            statement,
            "print(time.perf_counter() - start, flush=True)",
            "os._exit(0)",
        ]
    )

    def once() -> float:
        child = subprocess.run([sys.executable, "-P", "-c", script], text=True, capture_output=True)
        if child.returncode:
            raise RuntimeError(f"`{statement}` failed:\n{child.stderr}")
        return float(child.stdout.split()[-1])

    return lambda number: sum(once() for _ in range(number))
