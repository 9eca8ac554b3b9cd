import codecs

import pytest

from asvgate.explaining.tracing.definitions import Module

OLD = b"class A:\n    @cache\n    def f(self, n=1):\n        x = n\n        return x\n"


def compared(new, old=OLD):
    module = Module(new)
    (span,) = module.named("A.f")
    assert module.around(span.first) is span
    changed, lines = module.compare(span, Module(old))
    return changed, [line.number for line in lines if line.is_new]


@pytest.mark.parametrize(
    "new",
    [
        b"# moved down\n" + OLD,
        OLD.replace(b"x = n", b'"Says what it does."\n        x = (n)  # why'),
        codecs.BOM_UTF8 + OLD.replace(b"\n", b"\r\n"),
        b"# coding: latin-1\n# \xe9\n\x0c\n" + OLD,
    ],
)
def test_layout_and_comments_change_no_function(new):
    assert compared(new) == (False, [])


def test_a_new_line_a_default_and_a_decorator_do():
    assert compared(OLD.replace(b"x = n\n", b"x = n\n        x += 1\n")) == (True, [5])
    assert compared(OLD.replace(b"n=1", b"n=9")) == (True, [3])
    assert compared(OLD.replace(b"    @cache\n", b"")) == (True, [])
    assert compared(OLD, old=b"") == (True, [2, 3, 4, 5])


def test_what_this_python_cannot_read_is_not_called_changed():
    assert compared(OLD, old=b"def f[T] with syntax to come") == (False, [])


KERNEL = b"""TABLE = {"half": lambda n: n // 2}
@heuristics({"EVEN": lambda args: args["n"] % 2})
def kernel(n):
    return sorted(n, key=lambda each: each)
"""


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [(b"sorted(n", b"sorted(2 * n", [4]), (b"% 2", b"% 4", [2, 4]), (b"// 2", b"// 3", [1])],
)
def test_a_lambda_outside_a_body_changes_only_with_its_own_text(old, new, changed):
    module = Module(KERNEL.replace(old, new))
    names = {1: "<lambda>", 2: "<lambda>", 4: "kernel.<locals>.<lambda>"}
    spans = {line: module.defining(name, line) for line, name in names.items()}
    assert [at for at, span in spans.items() if module.compare(span, Module(KERNEL))[0]] == changed
