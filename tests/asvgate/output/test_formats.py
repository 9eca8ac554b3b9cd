"""One report in every format. What a pull request controls must stay text in each."""

import json
import math
import re
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from asvgate.model.cases import Case, exactly
from asvgate.model.errors import Exit
from asvgate.model.numbers import change, quantity
from asvgate.model.verdicts import CaseResult, Comparison, Estimate, Verdict
from asvgate.output.commands import command_line
from asvgate.output.formats import annotations, junit, markdown, strict_json
from asvgate.output.report import Report, Row, Severity
from asvgate.output.reports.comparison import comparison_report

NASTY = (
    "<script>x</script> a|b `c` ``` @name #1 [l](u) **b** _i_\n::error::no ##[error]no \x1b[31m\0 é"
)


@pytest.fixture
def toy(untraced_toy):
    return untraced_toy


def result(name, ratio, verdict=Verdict.SLOWER, **benchmark):
    case = Case(name, 0, (), {"unit": "seconds", **benchmark})
    return CaseResult(case, "env", verdict, Estimate(1e-3, ratio * 1e-3, ratio, 1.01, 2 * ratio, 8))


def report_of(*results, commits=1):
    return comparison_report(
        "compare", Comparison("a" * 40, "b" * 40, results, commits=commits), []
    )


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(MarkdownIt("commonmark").enable("table").render(text))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_foreign_text_adds_no_markup_and_mentions_nobody():
    def page(text):
        row = Row(text, "failed", Severity.ERROR, {"commit": text}, text, text, text)
        return markdown.render(
            Report("compare", text, Exit.UNMEASURED, (row,), (f"{text}\nto paste",))
        )

    assert Page(page(NASTY)).tags == Page(page("plain")).tags
    assert Page(page(NASTY)).text.count("<script>x</script> a|b `c`") == 8
    outside_code = re.sub(r"(?s)<code>.*?</code>|````text.*?````", "", page(NASTY))
    assert "@name" not in Page(outside_code).text


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters() | st.sampled_from("<>&|`\n:#[]\ud800"), min_size=1))
def test_any_text_gives_well_formed_xml_json_and_annotations(text):
    report = Report(
        "compare", text, Exit.REGRESSED, (Row(text, "slower", Severity.FAILURE, {}, text, text),)
    )
    assert len(ElementTree.fromstring(junit.render(report).encode()).findall(".//failure")) == 1
    assert json.loads(strict_json.render(report).encode())["schema"] == 1
    (line,) = annotations.render(report).splitlines()
    assert line.startswith("::error title=")
    assert "##[" not in line


def test_foreign_text_gives_a_runner_no_command_and_a_terminal_no_escape_code(toy):
    suite = f"""
    import sys, toy

    class Named:
        def __repr__(self):
            return {NASTY.replace(chr(0), "")!r}

    def track_it(name):
        print({NASTY!r}, file=sys.stderr)
        return toy.VALUE

    track_it.params = [Named()]
    """
    toy.commit(library="VALUE = 1", suite=suite)
    toy.commit(NASTY.replace("\0", ""), library="")
    xml = toy.scratch / "junit.xml"

    for verb in ("continuous", "bisect"):
        outcome = toy.judge(verb, "main~1", "main", "--junit", xml, env={"GITHUB_ACTIONS": "true"})

        commands = [line for line in outcome.text.splitlines() if line.lstrip().startswith("::")]
        assert [line.partition("=")[0] for line in commands] == ["::error title"]
        assert "<script>x</script>" in outcome.stdout
        assert not re.search("\x1b|\0|##\\[", outcome.text)
        assert "<script>" in ElementTree.parse(xml).find(".//testcase").get("name")


def test_a_comment_on_5000_cases_fits_worst_first_and_counts_the_rest():
    report = report_of(*(result(f"suite.time_{n}", 1.1 + n / 1e4) for n in range(5000)))

    comment = markdown.render(report)

    shown = re.findall(r"(?m)^\| \*\*slower\*\* \| <code>suite.time_(\d+)", comment)
    assert len(comment) <= 65_536
    assert shown == [str(4999 - n) for n in range(len(shown))]
    assert len(shown) > 100
    assert f"{5000 - len(shown):,} more did not fit" in comment
    assert len(annotations.render(report).splitlines()) == 10


def test_a_row_gives_interval_difference_rate_and_the_next_command():
    (row,) = report_of(result("s.time_x", 1.25, bytes_moved=1e6), commits=3).rows
    assert row.cells == {
        "before": "1 ms",
        "after": "1.25 ms",
        "change": "+25.0%",
        "interval": "+1.0% to +150.0%",
        "difference": "+250 µs",
        "rate": "1 GB/s to 0.8 GB/s",
        "pairs": "8",
    }
    assert row.command == r"asvgate bisect aaaaaaaaaaaa bbbbbbbbbbbb -b '^s\.time_x$'"


def test_junit_is_not_green_when_nothing_was_compared():
    report = report_of(result("a", 1, Verdict.NEW))
    assert ElementTree.fromstring(junit.render(report).encode())[0].get("errors") == "1"


def test_json_has_no_bare_nan():
    report = Report("check", "", Exit.PASSED, data={"values": [math.nan, {"high": math.inf}]})
    assert json.loads(strict_json.render(report))["values"] == [None, {"high": None}]


@pytest.mark.parametrize("name", ["f('a', 1)", 'f("$HOME")', "f('`id`')", "f('a\\\\b', '$x!')"])
def test_a_suggested_pattern_survives_a_real_shell(name):
    command = command_line(exactly(name)).replace("asvgate", "printf %s", 1)
    pattern = subprocess.check_output(["sh", "-c", command], text=True)
    assert pattern == exactly(name)
    assert re.search(pattern, name)


def test_figures_have_three_digits_and_a_fitting_unit():
    times = [quantity(value, "seconds") for value in (4.412e-6, 0.9999e-6, 1234.5, 2e-10)]
    assert times == ["4.41 µs", "1 µs", "1,234 s", "0.2 ns"]
    assert [change(ratio) for ratio in (1.052, 0.5, 12.34)] == ["+5.2%", "-50.0%", "12.3x"]
