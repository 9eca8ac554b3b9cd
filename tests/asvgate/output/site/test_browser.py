"""Every kind of page in Chromium. The `page` fixture fails a test on an error or a remote fetch."""

import re
import sys

import pytest
from playwright.sync_api import expect

from tests.asvgate.output.site.sites import (
    IMAGE,
    INJECTED,
    NASTY,
    WEB,
    commit_page,
    page_for,
    publish,
    record,
)
from tests.support.stored import Past

# Text that leaves the screen or its card, or lies on other text.
UNREADABLE = """() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const lines = [];
  while (walker.nextNode()) {
    const node = walker.currentNode, range = new Range(), parent = node.parentElement;
    const isClipped = parent.closest(".frame, .readout");
    if (!node.data.trim() || !parent.checkVisibility() || isClipped) continue;
    range.selectNodeContents(node);
    const frame = (parent.closest(".card") ?? document.body).getBoundingClientRect();
    for (const box of range.getClientRects()) lines.push({ text: node.data, box, frame });
  }
  const meet = (a, b) => a !== b && Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
  return lines.filter(({ box, frame }) => box.left < frame.left || box.right > frame.right
    || lines.some((other) => meet(box, other.box))).map((line) => line.text);
}"""
IS_DRAWN = """!document.querySelector(
  ":is(.plot, #differences, #results, .sparkline):empty, [aria-busy=true]")"""
VIOLATIONS = """axe.run({ resultTypes: ["violations"], preload: false }).then(({ violations }) =>
  violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`)))"""


def one_of_each_kind(showcase):
    site = showcase.site
    names = ["index", "findings", "commits", "budgets", "terms", "machines/rig/index"]
    paths = [site / f"{name}.html" for name in (*names, "releases/widget/index")]
    paths += [page_for(site, "suite.time_broken"), commit_page(site, showcase.commits[8])]
    compare = f"{(site / 'compare.html').as_uri()}?base=v1.0"
    return [*(path.as_uri() for path in paths), compare, f"{(site / 'search.html').as_uri()}?q=c"]


@pytest.mark.parametrize("kind", range(11))
def test_a_page_is_readable_and_accessible_on_every_screen(page, showcase, axe, kind):
    page.goto(one_of_each_kind(showcase)[kind])
    page.wait_for_function(f"() => {IS_DRAWN}")
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    page.evaluate(axe)
    # The scheme changes only colours and the width only places, so two of the four show both.
    for width, scheme in zip((1280, 360), ("light", "dark")[:: (-1) ** kind], strict=True):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        page.wait_for_function(
            "() => [...document.querySelectorAll('.plot')].every("
            "(plot) => plot.firstChild.getAttribute('width') == plot.clientWidth)"
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(UNREADABLE) == [], width
        assert page.evaluate(VIOLATIONS) == [], (width, scheme)


def test_a_reader_gets_from_the_verdict_to_the_source_under_a_sub_path(page, showcase, served):
    page.goto(served(showcase.site / "index.html"))
    page.click(".verdict >> text=suite.time_open")
    expect(page.locator("figure:target .readout")).to_contain_text("1.5 ms")
    page.click(f"figure:target .remarks >> text={showcase.commits[8][:8]}")
    expect(page.locator("h1")).to_have_text("Change 8")
    assert page.get_attribute("text=View the source", "href") == WEB + showcase.commits[8]
    page.click("[rel=next]")
    expect(page.locator("h1")).to_have_text("Change 9")


def test_the_age_of_the_data_is_told_when_it_is_read(browser, showcase):
    with browser.new_page() as tab:
        tab.clock.set_fixed_time("2027-01-18T09:00:00Z")
        tab.goto((showcase.site / "index.html").as_uri())
        assert "measured 3 days ago" in tab.inner_text(".machines")


def test_a_term_is_explained_where_it_stands(page, showcase):
    page.goto(address := (showcase.site / "findings.html").as_uri())
    page.tap(".finding a.term:text('pending')")
    expect(page.locator(".meaning")).to_contain_text("It may be noise")
    page.keyboard.press("Escape")
    expect(page.locator(".meaning")).to_be_hidden()
    assert page.url == address


@pytest.mark.lengthy
def test_a_copied_command_runs_to_its_verdict(page, toy):
    commits = [toy.commit_costs(work=cost, rest=1.0) for cost in (1.0, 2.0)]
    past = Past(toy, 0)
    for at, cost in enumerate((1.0, 2.0)):
        values = {"work": cost, "rest": 1.0}
        record(past, "suite.track_cost", values.get, at, params=[[*map(repr, values)]])
    page.goto((publish(toy, "--no-explorer") / "findings.html").as_uri())
    page.click("summary:text('Commands')")
    page.click(".command:has-text('Measure it again') button")
    expect(page.locator("text=Copied")).to_be_visible()
    command = page.evaluate("navigator.clipboard.readText()")
    assert command.startswith(f"asvgate compare {commits[0][:8]} {commits[1][:8]} -b ")
    outcome = toy.execute(
        "bash", "-c", f'asvgate() {{ "$0" -m asvgate "$@"; }}; {command}', sys.executable
    )
    assert outcome.status == 1, outcome.text
    assert "track_cost('work')" in outcome.stdout
    assert "'rest'" not in outcome.stdout


def test_verdicts_and_values_can_be_read_without_scripts(browser, showcase):
    with browser.new_page(java_script_enabled=False) as tab:
        tab.goto((showcase.site / "machines/rig/index.html").as_uri())
        assert "1.5 ms" in tab.inner_text(".case:has-text('time_open')")
        tab.click("a.term:text('pending')")
        assert "It may be noise" in tab.inner_text(":target")


def test_names_stay_text(page, nasty):
    site, shown = nasty.site, NASTY.replace("\x1b", "\\x1b")
    names = (site / "asvgate-files.txt").read_text().split()
    assert not any("\x1b" in (site / name).read_text() for name in names)
    paths = [site / name for name in names if re.fullmatch(r"(?!commits/|terms).*html", name)]
    for path in (*paths, *(commit_page(site, nasty.commits[at]) for at in (4, 7))):
        page.goto(path.as_uri() + "?q=img")
        page.wait_for_function(f"() => {IS_DRAWN}")
        for plot in page.locator(".plot").all():
            plot.press("End")
        assert not page.evaluate(INJECTED), path
        assert page.locator("[href^=javascript]").count() == 0
        assert shown in page.inner_text(".brand")
    assert page.inner_text("h1") == shown
    assert "A &amp; 'B\" @name x" in page.inner_text(".byline")
    page.goto((site / "commits.html").as_uri())
    assert IMAGE in page.locator(".pill").all_text_contents()
