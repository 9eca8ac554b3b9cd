"""The site that is committed in html/, as a visitor's browser shows it."""

import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

SITE = Path(__file__).parents[4] / "html"
RELEASES = SITE / "releases/cuda-core"
# For each link to a comparison, the cases that it stands beside and their stored change.
BESIDE_LINKS = """cards => cards.map((card) => [
  card.querySelector("h3 .aside").href,
  [...card.querySelectorAll(".case")].map((row) => [
    row.querySelector("a").href, row.querySelector(".figures p:last-child b").textContent]),
])"""
COMPARED = """rows => rows.map((row) => [
  row.querySelector("a").href, row.querySelector("td b")?.textContent])"""
NOT_FOUND = """cases => cases.filter(([words, href]) => {
  const input = document.querySelector("header input");
  input.value = words;
  input.dispatchEvent(new Event("input"));
  return ![...document.querySelectorAll("#results li > a")].some((each) => each.href === href);
})"""


def test_the_manual_quotes_the_front_pages_as_they_are(page):
    manual = (SITE.parent / "docs/site.md").read_text(encoding="utf-8")
    for title, folder in (("cudaops", SITE), ("cuda-core", RELEASES)):
        page.goto((folder / "index.html").as_uri())
        assert f"\n{title}: {page.inner_text('h1')}.\n" in manual
    (example,) = re.findall(r"(?s)```text\n(.*?)\n```", manual)
    columns = zip(*(line.split(maxsplit=1) for line in example.splitlines()), strict=True)
    row = " ".join(cell for column in columns for cell in column)
    assert row in " ".join(page.inner_text(".digest").split())


@pytest.mark.parametrize("commit", ["83f68eae", "6fb32c15"])
def test_a_comparison_has_the_figures_that_its_link_stands_beside(page, commit):
    (path,) = SITE.glob(f"commits/{commit}*")
    page.goto(path.as_uri())
    links = page.locator(".moves").evaluate_all(BESIDE_LINKS)
    assert links
    for address, cases in links:
        page.goto(address)
        rows = page.locator("tbody tr")
        expect(rows.first).to_be_visible()
        compared = rows.evaluate_all(COMPARED)
        assert [each for each in cases if each not in compared] == []


@pytest.mark.parametrize("folder", [SITE, RELEASES], ids=["own", "releases"])
def test_search_finds_every_case_by_the_headings_of_its_page(page, folder):
    cases = []
    for path in folder.glob("machines/*/*-*.html"):
        page.goto(path.as_uri())
        cases += page.locator("figure.history").evaluate_all(
            """figures => figures.map((each) => [
              document.querySelector("h1").textContent + " "
                + each.querySelector("h3").firstChild.data.replace(/^By (commit|release)/, ""),
              `${location.href}#${each.id}`])"""
        )
    assert len(cases) > 30
    page.goto((folder / "search.html").as_uri())
    expect(page.locator("#found")).to_contain_text("Type a case")
    assert page.evaluate(NOT_FOUND, cases) == []


def test_the_csv_of_a_release_history_names_the_versions(page):
    (path,) = RELEASES.glob("machines/*/*track-host*")
    page.goto(path.as_uri())
    expect(page.locator(".remarks")).to_contain_text("remains of")
    with page.expect_download() as download:
        page.click("button:text('CSV')")
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [row["tags"] for row in rows][:3] == ["0.3.2", "0.4.0", "0.4.1"]
