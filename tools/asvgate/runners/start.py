"""The script that a measured environment's Python runs. Its one argument is a socket."""

import importlib
import mmap
import os
import sys
import types

if __name__ == "__main__":
    # Moves all that is allocated from here on; see `measure.layout`.
    mapped, heap = map(int, os.environ.pop("ASVGATE_SHIFT").split())
    set_aside = mmap.mmap(-1, mapped, mmap.MAP_PRIVATE, 0), bytes(heap)
    here = os.path.dirname(__file__)  # noqa: PTH120
    if sys.path[0] == os.path.realpath(here):
        del sys.path[0]  # This folder's modules must not shadow the project's.
    package = sys.modules["_asvgate"] = types.ModuleType("_asvgate")
    package.__path__ = [here]
    importlib.import_module("_asvgate.parent").main(int(sys.argv[1]))
