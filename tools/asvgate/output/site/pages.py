"""Writes asvgate's own pages from the templates.

No page holds the time of publishing or a local path, so the same results give the same files.
Charts read their values from data files, so a new commit changes only a few pages.
"""

import json
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from asvgate.model import numbers
from asvgate.model.history import State
from asvgate.model.progress import progress
from asvgate.output.console import printable
from asvgate.output.explanations import detail_rows
from asvgate.output.reports.budgets import describe_limit
from asvgate.output.site import budgets, findings, panels, releases, terms, verdict, wording
from asvgate.output.site.addresses import slug
from asvgate.output.site.commits import stories_of
from asvgate.output.site.conditions import newest_conditions
from asvgate.output.site.data import data_files
from asvgate.output.site.section import Section, anchor_of, key_of, page_of

SOURCES = Path(__file__).parent
_SECTION_PAGES = (
    *("index.html", "findings.html", "commits.html", "compare.html", "budgets.html"),
    *("search.html", "terms.html", "feed.xml", "badge.svg"),
)


@dataclass(frozen=True)
class _Writer:
    folder: Path
    section: Section
    templates: jinja2.Environment

    def render(self, template: str, name: str, **values: Any) -> None:
        """In a template, `top` leads to the section's folder and `root` to the site's."""
        top, root = ("../" * path.count("/") for path in (name, self.section.folder + name))
        page = self.templates.get_template(template)
        self.save(name, page.render(section=self.section, top=top, root=root, **values).encode())

    def save(self, name: str, content: bytes) -> None:
        if not (path := self.folder / name).parent.is_dir():
            path.parent.mkdir(parents=True)
        path.write_bytes(content)


def write_pages(target: Path, main: Section, tracked: Sequence[Section]) -> None:
    """`tracked` are the release histories that the project keeps beside its own."""
    (target / "style.css").write_text(_joined("styles"), "utf-8")
    # Modules cannot be loaded from file://, so the scripts share one scope.
    glossary = f"const TERMS = {json.dumps(terms.TERMS, indent=2)};\n"
    script = f'"use strict";\n{{\n{glossary}\n{_joined("scripts")}}}\n'
    (target / "site.js").write_text(script, "utf-8")
    sections = [main, *tracked]
    templates = _templates(sections)
    total = sum(len(each.listed) for each in sections)
    with progress("Writing pages", total, announce=False) as advance:
        for section in sections:
            _write_section(_Writer(target / section.folder, section, templates), advance)


def _joined(folder: str) -> str:
    return "\n".join(path.read_text("utf-8") for path in sorted((SOURCES / folder).glob("[!.]*")))


def _write_section(writer: _Writer, advance: Callable[[], None]) -> None:
    section = writer.section
    stories = stories_of(section)
    for name in _SECTION_PAGES:
        writer.render(name, name, stories=stories)
    for machine in section.machines:
        writer.render("machine.html", f"{machine.folder}index.html", machine=machine)
        for benchmark in machine.benchmarks:
            writer.render("benchmark.html", benchmark.page, machine=machine, benchmark=benchmark)
    ends = [None, *section.listed, None]
    for older, story, newer in zip(ends, stories, ends[2:], strict=False):
        name = section.page(story.position)
        writer.render("commit.html", name, story=story, older=older, newer=newer)
        advance()
    for name, content in data_files(section):
        writer.save(name, content)


def _templates(sections: Sequence[Section]) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(SOURCES / "templates"),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=_as_text,
    )
    functions: list[Callable[..., Any]] = [
        *(numbers.quantity, numbers.change, numbers.count, describe_limit, slug),
        *(wording.parameters, wording.full_title, wording.reading, wording.moment),
        *(wording.search_words, page_of, anchor_of, key_of, terms.term, terms.explained),
        *(
            verdict.tone_of,
            verdict.shade_of,
            verdict.verdict_of,
            verdict.verdict_on,
            newest_conditions,
        ),
        *(findings.figures_of, findings.remark_on, findings.commands_for, findings.standing_of),
        *(
            findings.group_command,
            findings.pairing_command,
            findings.size_today,
            findings.range_of,
            wording.breakable,
            findings.notes_on,
            findings.best_explained,
            findings.anchor_of_group,
            panels.gallery,
            panels.panels_of,
            releases.release_table,
        ),
        *(releases.movers, budgets.budgets_by_machine, detail_rows, urn),
    ]
    shared = {each.__name__: each for each in functions}
    templates.globals |= shared | {"sections": sections, "State": State, "TERMS": terms.TERMS}
    return templates


def urn(*names: str) -> str:
    """An identifier for a feed or an entry, the same wherever the site is served."""
    return uuid.uuid5(uuid.NAMESPACE_URL, printable("\n".join(names))).urn


def _as_text(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
