import re
from pathlib import Path

import pytest

from asvgate.model.errors import UsageError
from asvgate.model.progress import listening
from asvgate.model.settings import Acceptance, Criterion
from asvgate.output.console import ConsoleListener
from asvgate.project.project import Project
from asvgate.project.settings_file import MAX_BYTES, add_entries, load_settings

CLEAN = 'threshold = 0.1\n\n# Größe\n[[rule]]\nbench = "größe"\nthreshold = 0.2\n'
ACCEPT = '[[accept]]\ncase = "a"\nafter = "1"\ncommit = "2"\nreason = "Meant"\n'
ENTRY = Acceptance("a", "1" * 40, "2" * 40, 'a "reason"', ratio=1.5)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "asvgate.toml"


def accept(path, *entries):
    add_entries(path, "accept", entries, replaces=lambda new, old: new.after == old.after)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved_and_survives_an_addition(
    path, encoding, newline
):
    path.write_text(CLEAN, encoding=encoding, newline=newline)
    assert load_settings(path).criterion("time_größe", "GB/s") == Criterion(0.2, 0, True)

    for _ in range(2):
        accept(path, ENTRY)

    assert load_settings(path).accept == (ENTRY,)
    assert path.read_bytes().startswith(CLEAN.replace("\n", newline).encode())


COMMENTED = """\
# Why it is slower.
[[ accept ]]  # On the header.
case = 'a'  # On the case.
after = "1"
# Between keys.
commit = "2"
reason = '''
[[accept]]
# Not a comment.'''  # On the reason.
value = 3  # On a key that goes.

# Agreed for the release.
[[rule]]
bench = "#"

[[accept]]
case = "b"
after = "1"
commit = "2"
reason = "Meant"
ratio = 2
# Above the last table.
[[rule]]
bench = "b"  # With no newline."""


def test_a_replaced_entry_keeps_its_place_and_all_comments_theirs(path):
    path.write_text(COMMENTED)

    accept(path, Acceptance("a", "1", "3", "Again", 1.5), Acceptance("c", "1", "3", "New", 2.5))

    reason = "'''\n[[accept]]\n# Not a comment.'''"
    expected = COMMENTED.replace('keys.\ncommit = "2"', 'keys.\ncommit = "3"')
    expected = expected.replace(reason, '"Again"').replace("value = 3  ", "ratio = 1.5\n")
    added = '[[accept]]\ncase = "c"\nafter = "1"\ncommit = "3"\nreason = "New"\nratio = 2.5\n'
    assert path.read_text() == f"{expected}\n\n{added}"


INLINE = """\
accept = [  # On the list.
    # Why it is slower.
    {case = "a", after = "1", commit = "2", reason = "# Not a comment.", ratio = 2},  # On it.
    {case = "b", after = "1", commit = "2", reason = "Meant", ratio = 2},  # On the other.
]  # After the list.
"""


@pytest.mark.parametrize("text", [COMMENTED, INLINE], ids=["tables", "inline"])
def test_the_newest_acceptance_of_a_case_comes_last_and_no_comment_is_lost(path, text):
    path.write_text(text)
    for ratio, after in enumerate("1011", start=2):
        accept(path, entry := Acceptance("a", after, "3", "Again", ratio))
        found = [each for each in load_settings(path).accept if each.case == "a"]
        assert found[-1] == entry

    assert [(each.after, each.ratio) for each in found] == [("0", 3), ("1", 5)]
    comments = [re.findall(r"# [A-Z][\w ]+\.", each) for each in (text, path.read_text())]
    comments[0].remove("# Not a comment.")
    assert sorted(comments[0]) == sorted(comments[1])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("treshold = 0.1", "unknown key 'treshold'; did you mean 'threshold'"),
        ('[[rule]]\nbench = "a"\n[[rule]]\nbench = "a"\nflor = 1', "number 2: unknown key 'flor'"),
        ('[rule]\nbench = "a"', r"must be written as \[\[rule\]\]"),
        ('threshold = "5%"', "threshold: Expected `float`, got `str`"),
        ("threshold = 5", "0.05 for 5%"),
        ("threshold = nan", "not nan"),
        ('[[rule]]\nbench = ""\nfloor = inf', "number 1: floor: Expected"),
        ("[[break]]\ncommit = 1", r"\[\[break\]\] number 1: commit: Expected `str`"),
        ("workers = true", "workers: Expected `int"),
        ('paths = "src"', "paths: Expected `array`"),
        ('[[rule]]\nbench = "("', "not a regular expression"),
        ('[[rule]]\nbench = ""\nbetter = "up"', "'lower' or 'higher'"),
        ('[[accept]]\ncase = "a"', "number 1: .* missing required field `after`"),
        (ACCEPT + "ratio = 2\nuncertainty = -0.1", "uncertainty cannot be negative"),
        (ACCEPT + "value = 2\nuncertainty = 0.1", "uncertainty goes with ratio"),
        ("format = 2", "another release"),
        ("threshold = ", "end of document"),
        pytest.param("paths = " + "[" * 50_000, "nested", id="deep"),
        pytest.param("#" * (MAX_BYTES + 1), "the limit is", id="large"),
    ],
)
def test_a_mistake_is_named(path, text, complaint):
    path.write_text(text)
    with pytest.raises(UsageError, match=complaint):
        load_settings(path)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("{", "Cannot read"),
        ("[]", '"version": 1'),
        ('{"version": 1}', "No repo"),
        ('{"version": 1, "repo": ".", "branches": "main"}', '"branches" must be a list'),
        ('{"version": 1, "repo": ".", "matrix": {"req": {"a": [1.26]}}}', "1.26 .* in quotes"),
        ('{"version": 1, "repo": ".", "matrix": {"req": ["a"]}}', "must be tables"),
        ('{"version": 1, "repo": ".", "exclude": ["a"]}', "list of tables"),
        ('{"version": 1, "repo": ".", "install_timeout": "1m"}', "number of seconds"),
        pytest.param("[" * 50_000, "nested", id="deep"),
    ],
)
def test_a_broken_asv_configuration_is_named(tmp_path, text, complaint):
    (tmp_path / "asv.conf.json").write_text(text)
    with pytest.raises(UsageError, match=complaint):
        Project.load(tmp_path / "asv.conf.json")


def test_this_repositorys_own_files_load():
    project = Project.load(Path(__file__).parents[3] / "asv.conf.json")
    assert project.settings.pinned == "A100"
    assert sum(budget.machine == "A100" for budget in project.settings.budget) == 4


def test_a_misspelt_asv_key_is_named_and_a_plugins_own_is_not(tmp_path, capsys):
    keys = '{"version": 1, "repo": ".", "result_dir": "r", "bazel_targets": []}'
    (tmp_path / "asv.conf.json").write_text(keys)
    with listening(ConsoleListener()):
        Project.load(tmp_path / "asv.conf.json")
    (warning,) = capsys.readouterr().err.splitlines()
    assert 'ignores "result_dir"; did you mean "results_dir"' in warning
