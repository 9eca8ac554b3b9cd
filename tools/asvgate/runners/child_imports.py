"""Copied into a side's environment, where each Python that a benchmark starts imports it.

At exit it logs the project's modules, if they came from outside that environment. It imports
nothing that is not built in, so as to leave the timing of imports alone.
"""

import atexit
import os
import sys

VARIABLE = "_ASVGATE_CHILDREN"
"""Its lines are the log, the side's folder and the project's outermost modules."""


def _tell(log: str, home: str, *outermost: str) -> None:
    def file_of(name: str) -> str:
        # Not getattr, which would make a lazy module load.
        module = sys.modules.get(name)
        is_module = issubclass(type(module), type(sys))
        file = object.__getattribute__(module, "__dict__").get("__file__") if is_module else None
        return file if isinstance(file, str) else ""

    found = ((top, file_of(top)) for top in outermost if top in sys.modules)
    strays = tuple(f"{t}." for t, file in found if not os.path.realpath(file).startswith(home))
    if strays:
        names = [name for name in sys.modules if f"{name}.".startswith(strays) and file_of(name)]
        with open(log, "ab", buffering=0) as file:  # noqa: PTH123
            lines = (f"{name}\0{os.path.realpath(file_of(name))}\0" for name in names)
            file.write(os.fsencode("".join(lines)))


if __name__ == "_asvgate_child_imports":
    atexit.register(_tell, *os.environ[VARIABLE].split("\n"))
