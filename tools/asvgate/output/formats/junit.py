"""JUnit XML, which most CI servers show as a list of tests."""

from xml.etree import ElementTree

from asvgate.model.errors import Exit
from asvgate.output.console import printable
from asvgate.output.explanations import in_full
from asvgate.output.report import Report, Row, Severity

_TAGS = {Severity.FAILURE: "failure", Severity.ERROR: "error", Severity.SKIP: "skipped"}


def render(report: Report) -> str:
    rows = list(report.rows)
    if report.status is not Exit.PASSED and not {Severity.FAILURE, Severity.ERROR} & {
        r.level for r in rows
    }:
        # A server that reads only this file must not show green.
        rows.insert(0, Row(report.verb, "failed", Severity.ERROR, note=report.headline))
    tags = [_TAGS.get(row.level) for row in rows]
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name=f"asvgate {report.verb}",
        tests=str(len(rows)),
        failures=str(tags.count("failure")),
        errors=str(tags.count("error")),
        skipped=str(tags.count("skipped")),
    )
    for row, tag in zip(rows, tags, strict=True):
        name = printable(row.name)
        test = ElementTree.SubElement(suite, "testcase", classname=report.verb, name=name)
        body = ElementTree.SubElement(test, tag or "system-out")
        texts = (row.summary, in_full(row.explanation), *row.members, row.output, row.command)
        body.text = printable("\n".join(filter(None, texts)))
        if tag:
            body.set("message", printable(row.summary))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
