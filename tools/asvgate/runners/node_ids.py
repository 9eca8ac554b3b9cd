"""Converts pytest's names for tests into asv's names for benchmarks."""

from __future__ import annotations

import re


def split_node_id(node_id: str) -> tuple[str, tuple[str, ...]]:
    """`io/test_a.py::TestB::test_c[8-x]` is `io.test_a.TestB.test_c`, with one parameter, `8-x`."""
    path, _, rest = node_id.partition("::")
    function, bracket, parameter = rest.partition("[")
    words = [*re.sub(r"\.py$", "", path).split("/"), *function.split("::")]
    return ".".join(filter(None, words)), (parameter[:-1],) if bracket else ()
