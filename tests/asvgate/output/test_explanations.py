"""An explanation in each format. Symbols and paths come from the change under test."""

from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from asvgate.model.cases import Case
from asvgate.model.errors import Exit
from asvgate.model.explanation import (
    NOT_TRACED,
    DriverCallChange,
    Explanation,
    FunctionChange,
    KernelChange,
)
from asvgate.model.verdicts import CaseResult, Comparison, Estimate, Verdict
from asvgate.output.explanations import details
from asvgate.output.formats import annotations, junit, markdown, terminal
from asvgate.output.report import Report, Row, Severity
from asvgate.output.reports.comparison import comparison_report
from asvgate.output.reports.explanation import explanation_report

NASTY = "<script>k<T>|``` @name\n::error::no ##[error]no \x1b[31m"


def test_the_rows_lead_with_counts_and_leave_out_mere_queries():
    calls = (
        DriverCallChange("cuStreamSynchronize", 0, 100),
        DriverCallChange("cuCtxGetDevice", 1, 9),
    )
    item = FunctionChange("Tensor.item", None, None, 0, 100, 0, 480e-6, path=("ops.f", "ops.scale"))
    scale = FunctionChange("ops.scale", "ops.py", 1, 100, 100, 5e-4, 1e-3, changed=True)
    assert details(Explanation("", (item, scale), calls)).splitlines() == [
        "cuStreamSynchronize   0 -> 100 calls",
        "Tensor.item           0 -> 100 calls   +480 µs",
        "ops.scale (changed)   500 µs -> 1 ms   +500 µs",
        "path: ops.f > ops.scale > Tensor.item",
    ]


def test_symbols_and_paths_stay_text(capsys):
    kernel = KernelChange(NASTY, 1, 1, 1e-3, 2e-3, "<<<1, 1>>>", "<<<1, 1>>>")
    place = {"file": "a,line=1::x\n.py", "line": 3}
    found = Explanation(NASTY, kernels=(kernel,), cause="k", missing=(NASTY,), **place)
    rows = (Row("b.time_it", "slower", Severity.FAILURE, explanation=found),)
    report = Report("compare", "Slower.", Exit.REGRESSED, rows)
    page = MarkdownIt("commonmark").enable("table").render(markdown.render(report))
    assert "<script>" not in page
    assert page.count("&lt;script&gt;k&lt;T&gt;") == 3
    assert "<script>k<T>" in ElementTree.fromstring(junit.render(report)).find(".//failure").text
    (annotation,) = annotations.render(report).splitlines()
    assert annotation.startswith("::error file=a%2Cline=1%3A%3Ax%0A.py,line=3,title=b.time_it::")
    terminal.print_report(report)
    shown = capsys.readouterr().out
    assert "<script>" in shown
    assert not any(line.strip().startswith("::") for line in shown.splitlines())
    assert "##[" not in shown + annotation
    assert "\x1b" not in shown + annotation


FOUND = Explanation("It copies.", cause="copies")


def result(explanation, verdict=Verdict.SLOWER, env="env"):
    return CaseResult(
        Case("c", 0, (), {}), env, verdict, Estimate(1, 2, 2), explanation=explanation
    )


@pytest.mark.parametrize(
    ("commits", "explanation", "verb"),
    [
        (2, FOUND, "bisect"),
        (1, FOUND, "accept"),
        (1, Explanation("None."), "explain"),
        (1, None, "explain"),
    ],
)
def test_the_next_command_is_the_useful_one(commits, explanation, verb):
    comparison = Comparison("a", "b", (result(explanation),), commits=commits)
    (row,) = comparison_report("compare", comparison, ["-E", "thin"]).rows
    assert row.command.startswith(f"asvgate {verb} a b -b '^c$' -E thin")


def test_among_several_environments_a_command_names_its_own_alone():
    comparison = Comparison("a", "b", (result(None, env="x"), result(None, env="y")))
    rows = comparison_report("compare", comparison, ["-E", "thin", "--config", "f"]).rows
    assert [row.command.partition("$' ")[2] for row in rows] == [
        "--config f -E x",
        "--config f -E y",
    ]


@pytest.mark.parametrize(
    ("results", "status"),
    [
        ([result(FOUND), result(None, Verdict.SKIPPED)], Exit.UNMEASURED),
        ([result(FOUND), result(Explanation("None."), Verdict.SAME)], Exit.PASSED),
        ([result(FOUND), result(Explanation(NOT_TRACED))], Exit.UNMEASURED),
        ([result(None, Verdict.FAILED)], Exit.UNMEASURED),
    ],
)
def test_explain_passes_whatever_the_verdict_unless_it_could_not_trace(results, status):
    assert explanation_report(Comparison("a", "b", tuple(results)), [], False).status is status
