"""The page that compares two commits, and what can be saved from it."""

import csv
import dataclasses
import json
import shlex

import pytest
from playwright.sync_api import expect

from asvgate.model.results import Reading
from asvgate.store.writing import write_result
from tests.asvgate.output.site.sites import NASTY, drawn, page_for
from tests.support.stored import CASE, ENV, Past, result_file


def open_comparison(page, site, query=""):
    page.goto(f"{(site / 'compare.html').as_uri()}?{query}")
    expect(page.locator("#summary")).not_to_be_empty()


def names(page):
    return page.locator("tbody th > a:first-child")


def saved(page, kind):
    with page.expect_download() as saving:
        page.locator(f"button:text-is('{kind}')").first.click()
    text = saving.value.path().read_text("utf-8-sig")
    return json.loads(text) if kind == "JSON" else [*csv.DictReader(text.splitlines())]


def test_two_commits_are_chosen_sorted_and_filtered_and_the_address_keeps_it(page, showcase):
    open_comparison(page, showcase.site)
    assert page.input_value("[name=base]") == showcase.commits[14]
    page.select_option("[name=base]", showcase.commits[3])
    row = page.locator("tr:has-text('time_open')")
    expect(row).to_contain_text("Each call now waits for the GPU")
    expect(row).to_contain_text("1 ms900 µs to 1.1 ms1.5 ms1.35 to 1.65 ms+50.0%+22.7% to +83.3%")
    expect(page.locator("tr:has-text('time_broken')")).to_contain_text("across a break")
    expect(page.locator("tr:has-text('time_lanes')").first).to_contain_text("only after")
    # 1.5, 1.2 twice, 1, and 0.5 for a rate that doubled. Only two have their intervals apart.
    expect(page.locator(".tiles b")).to_have_text(["+1.6%", "2", "0", "4"])

    page.click("th >> text=Change")
    page.fill("[name=filter]", "suite.t e_")
    page.check("[name=apart]")
    page.reload()
    expect(names(page)).to_have_text(["suite.time_open", "suite.time_pending"])
    page.click("th >> text=Change")
    expect(names(page)).to_have_text(["suite.time_pending", "suite.time_open"])
    page.click("#swap")
    expect(row).to_contain_text("-33.3%")
    older, newer = (showcase.commits[at][:8] for at in (3, 15))
    selectors = {"-b", r"^suite\.time_open$", r"^suite\.time_pending$"}
    command = shlex.split(page.inner_text("#pairing code"))
    assert (command[:4], set(command[4:])) == (["asvgate", "compare", older, newer], selectors)


def test_two_machines_stand_side_by_side_at_their_newest_common_commit(page, showcase):
    open_comparison(page, showcase.site, "machine=rig&versus=laptop")
    assert {page.input_value(f"[name={side}]") for side in ("base", "head")} == {
        showcase.commits[3]
    }
    expect(page.locator("tbody tr").first).to_contain_text("time_open1 ms900 µs to 1.1 ms4 ms4x")
    expect(page.locator("#pairing")).to_be_empty()


@pytest.mark.parametrize(
    ("query", "fault"),
    [
        ("base=v9", "No measured commit is named v9."),
        ("machine=attic", "There is no machine named attic."),
        ("machine=laptop&head={tip}", "was not measured on laptop."),
    ],
)
def test_a_wrong_address_is_named_and_nothing_else_shown_for_it(page, showcase, query, fault):
    open_comparison(page, showcase.site, query.format(tip=showcase.commits[-1]))
    expect(page.locator("#summary")).to_contain_text(fault)
    expect(page.locator("#differences")).to_be_hidden()


def test_the_hosts_drift_is_taken_out(page, toy):
    past = Past(toy, 12)
    past.store([1.0] * 6 + [1.2] * 6)
    past.batch(range(6))
    past.batch(range(6, 12), anchor=5, ratio=1.2)
    open_comparison(page, drawn(past), f"base={past.commits[0][:8]}")
    (record,) = saved(page, "JSON")
    assert record["ratio"] == pytest.approx(1, abs=1e-3)
    assert record["after_host"] / record["before_host"] == pytest.approx(1.2, abs=1e-3)


def test_saved_text_is_not_run_by_a_spreadsheet(page, nasty):
    shown = NASTY.replace("\x1b", "\\x1b")
    open_comparison(page, nasty.site, f"base={nasty.commits[0]}")
    assert {(row["after_unit"], row["ratio"]) for row in saved(page, "CSV")} == {(f"'{shown}", "2")}
    assert saved(page, "JSON")[0]["after_unit"] == shown
    (machine,) = (nasty.site / "machines").iterdir()
    page.goto(page_for(nasty.site, "suite", machine.name).as_uri())
    assert [row["subject"] for row in saved(page, "CSV")[-2:]] == ["Change 6", f"'{shown}"]


def test_two_environments_are_compared_case_by_case(page, toy):
    past = Past(toy, 1)
    past.store([1.0])
    other = result_file(past.commits[0], [Reading(CASE, (), 3.0, "1")])
    write_result(past.results, dataclasses.replace(other, env="other"))
    open_comparison(page, drawn(past))
    expect(page.locator("tbody td b")).to_have_text(["+0.0%", "+0.0%"])
    page.select_option("[name=env]", ENV)
    page.select_option("[name=versus-env]", "other")
    page.reload()
    expect(page.locator("tbody td b")).to_have_text(["3x"])
