"""A comparison's report fits one screen, and -v has the rest."""

from asvgate.model.errors import Exit
from asvgate.output.formats.terminal import print_report
from asvgate.output.report import Report, Row, Severity

TRACEBACK = "\n".join(f"frame {number}" for number in range(90)) + "\nOSError: {}"


def lines(capsys, rows, one_screen):
    print_report(Report("compare", "Slower.", Exit.REGRESSED, tuple(rows)), one_screen)
    return capsys.readouterr().out.splitlines()


def many(count, status, level, output=""):
    cells = {"change": "+1%"}
    return [
        Row(f"{status}{n}", status, level, cells, output=output.format(n)) for n in range(count)
    ]


def test_what_failed_comes_first_with_its_reason_and_the_rest_is_counted(capsys):
    rows = many(30, "failed", Severity.ERROR, TRACEBACK) + many(500, "same", Severity.PASS)

    short, whole = (lines(capsys, rows, one_screen) for one_screen in (True, False))

    assert len(short) <= 40
    assert "  | OSError: 0" in short
    assert short[-1].startswith("Not shown: 20 failed, 500 same, some details.")
    assert all(any(f" {row.name} " in line for line in whole) for row in rows)
    assert whole.count("  | frame 0") == 30


def test_a_report_that_fits_is_whole(capsys):
    rows = many(1, "failed", Severity.ERROR, "a\nb") + many(3, "same", Severity.PASS)
    assert lines(capsys, rows, True) == lines(capsys, rows, False)


def test_a_whole_report_with_no_table_names_every_case(capsys):
    rows = [Row(f"case{n}", "to time", Severity.NOTICE, note="reached by f") for n in range(5)]
    short, whole = (lines(capsys, rows, one_screen)[1] for one_screen in (True, False))
    assert short == "to time: 5 cases, such as case0"
    assert whole == "to time: case0, case1, case2, case3, case4"
