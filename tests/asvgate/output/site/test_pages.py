"""What our own pages say, as files."""

import functools
import json
import os
import re
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import pytest

from asvgate import api
from asvgate.model.history import BudgetState, State
from asvgate.model.results import Reading
from asvgate.output.site.findings import Basis
from asvgate.output.site.panels import panels_of
from asvgate.output.site.section import Section
from asvgate.output.site.terms import TERMS, explained
from asvgate.output.site.verdict import verdict_of
from tests.asvgate.output.site.sites import (
    VERSIONS,
    commit_page,
    confirm,
    drawn,
    page_for,
    publish,
    record,
    words,
)
from tests.support.stored import CASE, Past

ATOM = {"": "http://www.w3.org/2005/Atom"}


def test_the_front_page_says_what_is_slower_since_when_where_and_how_fresh(showcase):
    said, bad, tip = words(showcase.site / "index.html"), showcase.commits[8], showcase.commits[-1]
    assert "1 open regression" in said
    assert f"suite.time_open, +50.0% (in pairs) at {bad[:8]} on rig" in said
    assert f"newest {tip[:8]} measured 2027-01-15 08:00" in said
    assert re.search(r"laptop no regression .* 12 commits behind", said)


def test_the_badge_agrees(showcase):
    badge = ElementTree.parse(showcase.site / "badge.svg").getroot()
    assert badge[0].text == "performance: 1 open regression"


def test_budgets_have_their_own_unit_a_margin_and_a_method(showcase):
    assert 'href="budgets.html"' in (showcase.site / "index.html").read_text()
    said, tip = words(showcase.site / "budgets.html"), showcase.commits[-1][:8]
    assert f"at least 5 GB/s At {tip}20.2 GB/s kept303.7% to spare" in said
    assert re.search("A100 Not yet measured.* published Budgetat most 50 µs not yet measured", said)


def test_a_broken_budget_is_on_the_front_page(toy):
    past = Past(toy, 4)
    past.store([1.0] * 4)
    past.settings("budget", machine="rig", case=CASE, max=0.8)
    said = words(drawn(past) / "index.html")
    assert "1 broken budget" in said
    assert "broken25.0% past it" in said


def test_a_release_history_goes_by_version_and_leaves_the_verdict_alone(showcase):
    assert "+25.0% levels suite.time_free At 0.6.0" in words(showcase.site / "index.html")
    folder = showcase.site / "releases/widget"
    said = words(folder / "index.html")
    assert '<td>1 s<td class="up">4 s<b>4x</b>' in (folder / "index.html").read_text()
    assert "suite.time_call 8 µs 8 µs 8 µs 2 µs0.25x 2 µs" in said
    said = words(folder / "findings.html")
    assert "0.5.0 0.6.0 -b '^suite\\.time_free$' --config releases/widget/asv.conf.json" in said


def test_the_table_of_releases_gives_the_paired_change_first_and_labels_both(toy):
    past = Past(toy, 8)
    past.store([2.75] * 4 + [4.15] * 4)
    confirm(past, CASE, 3, 4, 1.085)
    for at, commit in enumerate(past.commits):
        toy.git("tag", f"v{at}", commit)
    said = words(drawn(past) / "index.html")
    assert "2.75 s 4.15 s+8.5%in pairs(+50.9% stored)open 4.15 s" in said


def test_the_table_of_releases_leads_with_what_remains_and_gives_a_gain_once(toy):
    past = Past(toy, 18)
    past.store([1.0] * 6 + [7.0] * 6 + [1.3] * 6)
    confirm(past, CASE, 5, 6, 7.2)
    for at, commit in enumerate(past.commits):
        toy.git("tag", f"v{at}", commit)
    said = words(drawn(past) / "index.html")
    assert "7 s+30.0%remains(7.2x in pairs, 7x stored)open" in said
    assert said.count("0.186x") == 1


def test_the_front_page_leads_with_a_short_row_for_each_of_the_worst_groups(toy):
    past = Past(toy, 30)
    for number in range(10):
        values = [1.0] * (5 + 2 * number) + [2 - number / 20] * (25 - 2 * number)
        past.store(values, f"suite.time_{number}")
    past.store([1.0], "suite.time_0", machine="new")
    said = words(drawn(past) / "index.html")
    rows = said[said.index("Slower") : said.index("Measured on")]
    assert re.findall(r"suite\.time_(\d)", rows) == [*"01234567"]
    assert f"+95.0% levels suite.time_1 At {past.commits[7][:8]} Change 7 · 1 case on rig" in rows
    assert "And 2 more open." in rows
    assert "new nothing to compare" in said


def test_a_chart_says_what_each_name_is(toy):
    past = Past(toy, 1)
    chart = {
        "x": "by",
        "baseline": "c",
        "meanings": {"c": "A C loop.", "py": "A call.", "x": "No."},
    }
    record(past, CASE, len, params=[["'py'", "'c'"]], param_names=["by"], chart=chart)
    said = words(drawn(past) / "index.html")
    assert "c: A C loop. What each is py: A call." in said
    assert "No." not in said


def test_a_release_history_publishes_on_its_own(showcase, tmp_path):
    publish(showcase.toy, "--config", "releases/widget/asv.conf.json", "-o", tmp_path / "alone")
    assert "+25.0% (levels) at 0.6.0 on rig" in words(tmp_path / "alone/index.html")
    assert [*json.loads((tmp_path / "alone/asv/index.json").read_text())["tags"]] == VERSIONS


def test_every_local_link_leads_somewhere(showcase):
    assert_no_dead_link(showcase.site)


def test_so_does_every_link_of_the_committed_site(tmp_path):
    committed = Path(__file__).parents[4] / "html"
    for name in (committed / "asvgate-files.txt").read_text().split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).symlink_to(committed / name)
    assert_no_dead_link(tmp_path)


def assert_no_dead_link(site):
    pages = [path for path in site.rglob("*.html") if "asv" not in path.parent.parts]
    read = functools.cache(lambda path: path.read_text())
    links = [(p, link) for p in pages for link in re.findall('(?:href|src)="(.*?)"', p.read_text())]
    local = [(page, urlsplit(unescape(link))) for page, link in links if ":" not in link]
    assert len(local) > 1000
    for page, link in local:
        target = read(Path(os.path.normpath(page.parent / unquote(link.path or page.name))))
        assert not link.fragment or f'id="{link.fragment}"' in target, (page, link)


def test_every_mention_of_a_commit_leads_to_its_page(showcase):
    names = ("index.html", "findings.html", "budgets.html", "machines/rig/index.html")
    for path in (*(showcase.site / name for name in names), *showcase.site.glob("commits/*")):
        text = re.sub(r"<(code|title)>.*?</\1>", "", path.read_text())
        text = re.sub(r'<a [^>]*commits/(\w{8})\w+\.html">[^/]*\1', "", text)
        said = re.sub("<[^>]*>", "", text)
        assert not [commit for commit in showcase.commits if commit[:8] in said], path


def test_the_feed_has_an_entry_for_each_commit_with_findings(showcase, nasty):
    entries = ElementTree.parse(showcase.site / "feed.xml").findall("entry", ATOM)
    titles = [entry.findtext("title", None, ATOM) for entry in entries]
    assert titles == [
        f"1 {state} case at {showcase.commits[at][:8]}: Change {at}"
        for state, at in (("pending", 14), ("open", 8), ("accepted", 5), ("fixed", 4))
    ]
    assert len({entry.findtext("id", None, ATOM) for entry in entries}) == 4
    assert entries[1].find("link", ATOM).get("href") == f"commits/{showcase.commits[8]}.html"
    assert "+50.0% (in pairs)" in entries[1].findtext("content", None, ATOM)
    assert "waits for the GPU" in entries[1].findtext("content", None, ATOM)
    assert entries[3].findtext("updated", None, ATOM) == "2023-11-14T22:13:30Z", "when it was fixed"
    feed = ElementTree.parse(nasty.site / "feed.xml")
    assert "<script>" in feed.findtext("entry/content", None, ATOM)


def test_every_state_and_source_is_a_term_and_notes_link_to_theirs():
    assert {*State, *BudgetState, *Basis} <= TERMS.keys()
    link = '<a class="term" href="../terms.html#anchor">anchor&#39;s</a>'
    assert explained("<b> the anchor's spinning", "../") == f"&lt;b&gt; the {link} spinning"


def test_the_same_data_gives_the_same_pages_and_no_local_path(showcase, tmp_path):
    api.publish(tmp_path, explorer=False, config=showcase.toy.path / "asv.conf.json")
    for name in (showcase.site / "asvgate-files.txt").read_text().split():
        linked = (showcase.site / name).read_text()
        assert (content := (tmp_path / name).read_text()) == re.sub(
            ".*>asv explorer<.*\n", "", linked
        )
        assert showcase.toy.scratch.name not in content


def test_a_case_that_fails_at_the_tip_is_never_green(toy):
    past = Past(toy, 5)
    past.store([1.0] * 4 + [None])
    assert verdict_of(past.history()).tone == "unsure"
    site = drawn(past)
    assert "1 unmeasured case" in words(site / "index.html")
    assert f"failed, with no value since {past.commits[4][:8]}" in words(page_for(site, CASE))
    assert f"failed {CASE}" in words(commit_page(site, past.commits[4]))


@pytest.mark.parametrize(
    ("chart", "fault"),
    [
        ({"x": "sise"}, "its x is 'sise', not one of: size"),
        ({"x": "size", "y": "rate"}, "needs `bytes_moved`"),
        ({"x": "size", "meanings": "small"}, "its meanings are not a dict"),
        ("bars", "it is not a dict"),
    ],
)
def test_a_wrong_declaration_is_named_and_costs_only_its_chart(toy, chart, fault):
    past = Past(toy, 1)
    record(past, CASE, float, params=[["1", "2"]], param_names=["size"], chart=chart)
    site = drawn(past)
    assert fault in words(site / "index.html")
    assert "size = 2" in words(page_for(site, CASE))


def test_a_commit_with_few_cases_leaves_a_chart_whole_and_a_failing_case_does_not_hold_it(toy):
    past = Past(toy, 3)
    record(past, CASE, float, 0, params=[["1", "2", "3"]])
    past.put(1, [Reading(CASE, (size,), value, "1") for size, value in (("1", 5.0), ("2", 6.0))])

    def shown():
        section = Section("toy", past.history())
        (panel,) = panels_of(section, section.machines[0], section.machines[0].benchmarks[0])
        return [point.value for point in panel.points]

    assert shown() == [1, 2, 3]
    past.put(2, [Reading(CASE, ("3",), None, "1")])
    assert shown() == [5, 6]
