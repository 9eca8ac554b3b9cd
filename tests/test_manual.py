"""The README and the pages under docs/."""

import dataclasses
import json
import re
import shlex
import typing
from pathlib import Path

import msgspec
import pytest
import typer.main
import yaml

import command_reference
from asvgate.cli.application import build_application
from asvgate.model.explanation import Explanation
from asvgate.model.masking import Masker
from asvgate.model.settings import Settings
from asvgate.model.verdicts import Verdict
from asvgate.output import results
from asvgate.project.settings_file import parse_settings
from asvgate.project.thin.install import Recipe

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def page_named(name):
    return ROOT / "docs" / f"{name}.md"


def examples(language, pages=PAGES):
    texts = (page.read_text(encoding="utf-8") for page in pages)
    found = [each for text in texts for each in re.findall(rf"(?s)```{language}\n(.*?)```", text)]
    assert found
    return found


def names_in(page):
    """The words that it sets as code."""
    return {
        word for code in re.findall(r"`(.+?)`", prose(page)) for word in re.findall(r"\w+", code)
    }


def keys_of(kind, apart=()):
    """The fields of a dataclass and of the dataclasses in it, as the files spell them."""
    if not dataclasses.is_dataclass(kind):
        return {key for each in typing.get_args(kind) for key in keys_of(each, apart)}
    fields = [each for each in dataclasses.fields(kind) if each.metadata.get("is_key", True)]
    inner = (keys_of(each.type, apart) for each in fields if each.name not in apart)
    return {each.name.rstrip("_") for each in fields}.union(*inner)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)$", prose(page))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_the_command_reference_is_current():
    written = command_reference.PAGE.read_text(encoding="utf-8")
    assert written == command_reference.render(), "Run: python scripts/command_reference.py"


def test_every_link_leads_somewhere_and_the_readme_to_every_page():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose(PAGES[0])] == []


def test_every_command_in_an_example_is_one_that_asvgate_takes():
    verbs = typer.main.get_command(build_application([])).commands
    blocks = "".join(examples("(?:sh|console|yaml)"))
    lines = re.findall(r"(?m)(?:^|^\$ |^ +- |&& |bin/)asvgate ([a-z].*?)(?: &&.*)?$", blocks)
    assert "compare main" in lines
    for line in lines:
        verb, *arguments = shlex.split(line, comments=True)
        assert verb in verbs, line
        verbs[verb].make_context(verb, arguments)  # Raises for an unknown option or a bad value.


def test_every_example_of_asvgate_toml_loads_and_sets_something():
    for example in examples("toml"):
        assert parse_settings(example, example) != Settings(), example


def test_the_examples_of_asv_conf_json_load():
    configs = [json.loads(f"{{{each}}}") for each in examples("json", [page_named("environments")])]
    assert [each["environment_type"] for each in configs] == ["virtualenv", "rattler", "thin"]
    assert Recipe.from_config(configs[-1]["thin"]).pins == "pins.txt"


def test_every_setting_is_described():
    assert keys_of(Settings) - names_in(page_named("settings")) == set()


@pytest.mark.parametrize(
    "kind", [results.CompareResult, results.BisectResult, results.CheckResult, results.RunResult]
)
def test_every_json_key_is_described(kind):
    keys = keys_of(kind, apart=("report", "explanation")) - {"report"}
    assert keys - names_in(page_named("settings")) == set()


def test_every_verdict_and_every_key_of_an_explanation_is_described():
    assert set(Verdict) <= names_in(page_named("settings"))
    assert {each.name for each in dataclasses.fields(Explanation)} <= names_in(
        page_named("explain")
    )


def test_the_example_of_a_json_report_has_the_keys_and_types_of_a_real_one():
    (example,) = map(json.loads, examples("json", [page_named("settings")]))
    cases = msgspec.convert(example["cases"], list[results.CaseEntry])
    assert [case.verdict for case in cases] == ["slower", "unaffected"]
    assert set(example).union(*example["cases"]) <= keys_of(results.CompareResult, ("report",))


def test_the_example_of_a_secret_is_masked_as_shown():
    raised, reported, _ = examples("text", [page_named("secrets")])
    assert Masker([], [Path("/home/ci/project")]).text(raised) == reported


def test_the_actions_inputs_are_described_and_the_example_uses_only_those():
    inputs = set(yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))["inputs"])
    page = page_named("workflows")
    steps, gitlab = map(yaml.safe_load, examples("yaml", [page]))
    assert inputs <= set(re.findall(r"(?m)^\| `([\w-]+)` \|", prose(page)))
    assert set(steps[-1]["with"]) <= inputs
    job = gitlab["benchmarks"]
    assert f"--junit {job['artifacts']['reports']['junit']}" in job["script"][-1]
