"""No file that asvgate writes holds a secret or the checkout's path. All secrets are made up."""

import json
import random
import string
import sys

import pytest

from asvgate.model.cases import exactly
from asvgate.model.results import Reading
from tests.support.stored import CASE, MACHINE, Past, snapshot

PASSWORD = "madeUpPassw0rd"
URL = f"postgres://ci:{PASSWORD}@db.invalid/x"
MASKED = "'postgres://****@db.invalid/x'"

LEAKING = """
import json, os, random, sys, urllib.parse

def planted(seed):
    "Output of any length, with each secret somewhere in it, in some spelling."
    chance = random.Random(seed)
    secrets = [os.environ["API_TOKEN"], os.environ["DB_URL"], json.load(open(os.environ["URL"]))]
    spell = [str, repr, json.dumps, lambda text: repr(text.encode())]
    parts = [chance.choice(spell)(each) for each in secrets]
    parts += [urllib.parse.quote_plus(secrets[0]), __file__]
    parts += ["." * chance.choice([0, 970, 3970, 70_000]) for _ in range(2)]
    chance.shuffle(parts)
    return " ".join(parts) + " the cause"

def leak(way, seed):
    text = planted(seed)
    if way == "return":
        return os.environ["API_TOKEN"] * 9
    if way == "raise":
        raise OSError(text)
    print(text, file=random.Random(seed).choice([sys.stdout, sys.stderr]), flush=True)
    os._exit(3)
"""
SUITE = """
import toy

def track_leak(way, seed):
    return toy.leak(way, seed) if toy.LEAKS else 1

track_leak.params = [["raise", "print", "return"], [0, 1, 2]]

class Skipped:
    def setup(self):
        raise NotImplementedError(toy.planted(0).replace(".", ""))

    def track_nothing(self):
        pass

def track_fine():
    return 1
"""


def written(toy):
    """The text of everything outside the environments, the sources and git."""
    folders = [toy.path / name for name in ("results", "html", "reports")]
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    files += toy.path.glob("asvgate.toml")
    return {path: path.read_text(errors="replace") for path in files}


def holding(toy, *texts):
    return [path for path, content in written(toy).items() if any(t in content for t in texts)]


def reports(toy):
    kinds = ("json", "markdown", "junit")
    return [word for kind in kinds for word in (f"--{kind}", toy.path / "reports" / kind)]


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.lengthy)])
def test_a_secret_planted_anywhere_in_the_output_reaches_no_file(untraced_toy, seed):
    toy, chance = untraced_toy, random.Random(seed)
    parts = ["".join(chance.choices(string.ascii_letters + string.digits, k=9)) for _ in range(6)]
    (toy.scratch / "url").write_text(json.dumps(f"https://{parts[4]}@a.invalid?key={parts[5]}"))
    toy.env |= {
        "API_TOKEN": f"{parts[0]}/'\\{parts[1]}é+{parts[2]}",
        "DB_URL": f"postgres://ci:{parts[3]}@db.invalid",
        "URL": str(toy.scratch / "url"),
    }
    toy.commit(library=f"LEAKS = False\n{LEAKING}", suite=SUITE)
    toy.commit(library=f"LEAKS = True\n{LEAKING}")

    compared = toy.asvgate("compare", "HEAD^", "--show-stderr", *reports(toy))
    recorded = toy.asvgate("run", "HEAD^!", "--rounds", 1)
    assert toy.asvgate("publish").status == 0

    pieces = [piece for part in parts for piece in (part[:6], part[-6:])]
    assert holding(toy, *pieces, str(toy.path)) == []
    # Environments and caches hold their own paths, but no secret either.
    elsewhere = snapshot(toy.path / ".asv") | snapshot(toy.scratch / "home")
    assert [
        path for path, data in elsewhere.items() if any(p.encode() in data for p in parts)
    ] == []
    assert not any(piece in compared.text + recorded.text for piece in pieces)
    told = {path.relative_to(toy.path).parts[0] for path in holding(toy, "the cause")}
    assert told == {"reports", "results", "html"}


def test_a_failure_keeps_what_is_needed_to_mend_it(untraced_toy):
    toy, suite = untraced_toy, "import toy\ndef track_x(): return toy.fetch(__file__)"
    toy.commit(library="def fetch(path): return 1", suite=suite)
    toy.commit(library=f"def fetch(path): raise OSError('401 for {URL} in ' + path)")

    outcome = toy.asvgate("compare", "HEAD^")

    assert "OSError: 401 for postgres://****@db.invalid/x in benchmarks/suite.py" in outcome.text
    assert 'File "benchmarks/suite.py", line 2, in track_x' in outcome.text


def test_an_explanation_quotes_no_secret(toy):
    toy.env["API_TOKEN"] = PASSWORD
    library = f"def work(): return bytearray({{}}), '{PASSWORD}'"
    suite = "import toy\ndef peakmem_work(): toy.work()"
    toy.commit(library=library.format(1), suite=suite)
    toy.commit(library=library.format(100_000_000))

    (case,) = toy.judge("compare", "HEAD^").json["cases"]

    assert case["explanation"]["memory"][0]["code"].endswith("bytearray(100000000), '****'")


def test_a_failed_build_shows_no_secret(untraced_toy):
    toy = untraced_toy
    toy.env["API_TOKEN"] = PASSWORD
    toy.commit_costs(a=1)
    toy.commit(library=f"the token is {PASSWORD}")

    outcome = toy.asvgate("compare", "HEAD^", "--verbose", *reports(toy))

    assert "the token is ****" in outcome.text
    assert PASSWORD not in outcome.text
    assert holding(toy, PASSWORD, str(toy.path)) == []


@pytest.fixture
def with_logins(toy):
    """Two cases differ only in their password, and the second gets slower."""
    suite = f"""
        import os, toy

        def track_x(url):
            assert url != "mysql://root:{PASSWORD}@db.invalid"
            return toy.COST if url.endswith("2@db.invalid/x") else 1

        track_x.params = [os.environ["DB_URL"].replace("@", f"{{n}}@") for n in (1, 2)]
        """
    toy.env["DB_URL"] = URL
    toy.commit(library="COST = 1", suite=suite)
    toy.commit(library="COST = 3")
    return toy


@pytest.mark.parametrize("verb", ["compare", pytest.param("continuous", marks=pytest.mark.lengthy)])
def test_a_password_in_a_parameter_is_masked_and_the_case_can_be_accepted(with_logins, verb):
    toy, names = with_logins, [f"suite.track_x({MASKED} ({n}))" for n in (0, 1)]
    outcome = toy.judge(verb, "HEAD^")
    assert outcome.verdicts == dict(zip(names, ["same", "slower"], strict=True))
    assert PASSWORD not in outcome.text + json.dumps(outcome.json)

    toy.asvgate("accept", "--from", toy.scratch / "verdict.json", "--reason", "Meant")
    toy.env["DB_URL"] = URL.replace(PASSWORD, "anotherWord")
    outcome = toy.judge("compare", "HEAD^", "-b", exactly(names[1]), "--no-explain")
    assert outcome.verdicts == {names[1]: "accepted"}

    toy.asvgate("run", "HEAD^!", "--rounds", 1)
    assert holding(toy, "mysql://****@db.invalid")
    assert holding(toy, PASSWORD, "anotherWord") == []


@pytest.mark.parametrize(("old", "new"), [(repr(URL), MASKED), (repr(PASSWORD), "'****'")])
def test_results_stored_with_a_password_continue_their_series(toy, old, new):
    past = Past(toy, 12)
    past.store([])
    past.describe(params=[[old]], param_names=["login"])
    for at in range(12):
        past.put(at, [Reading(CASE, (old if at < 6 else new,), 1.0 if at < 6 else 2.0, "1")])
    failed = {f"Cannot reach {old}": [f"{CASE}({old})"]}
    record = {"format": 1, "kind": "measured", "machine": MACHINE, "env": "thin-py3", "at": 1}
    record |= {"commit": past.commits[0], "conditions": {}, "failed": failed}
    (past.results / MACHINE / "sidecar-1.jsonl").write_text(json.dumps(record))
    toy.judge("check")  # Fills the cache while the variable is not set.
    toy.env["DB_PASSWORD"] = PASSWORD

    (finding,) = toy.judge("check", "-b", exactly(f"{CASE}({old})")).json["regressions"]
    assert (finding["name"], finding["ratio"]) == (f"{CASE}({new})", 2)

    assert toy.asvgate("publish").status == 0
    assert not [path for path in holding(toy, PASSWORD) if "html" in path.parts]
    (graph,) = (toy.path / "html/asv/graphs").glob(f"branch*/**/{CASE}.json")
    assert [value for _, (value,) in json.loads(graph.read_text())] == [1.0] * 6 + [2.0] * 6

    ends = {"after": past.commits[5], "commit": past.commits[6]}
    past.settings("accept", case=f"{CASE}({old})", **ends, reason="Meant", ratio=2.0)
    assert [each["name"] for each in toy.judge("check").json["accepted"]] == [finding["name"]]


LOADING = """
import os, toy

def load(name):
    os.environ[f"{name}_TOKEN"] = "pUedam"[::-1] + name
    return os.environ[f"{name}_TOKEN"]

def track_parameter(token):
    assert token.endswith("Import")
    return toy.use(token)

track_parameter.params = [load("Import")]

class Crash:
    def setup(self):
        token = load("Setup")
        del os.environ["Setup_TOKEN"]
        toy.use(token, crash=True)

    def track_it(self):
        return 1

def track_call():
    assert type(os.putenv) is type(len), "the measured code pays for the watching"
    return toy.use(load("Call"))
"""
USING = """
import os

def use(token, crash=False):
    print("sent", token, flush=True)
    if crash:
        os._exit(3)
    raise OSError(f"401 for {token}")
"""


@pytest.mark.parametrize("launch_method", ["forkserver", "spawn"])
def test_a_secret_that_the_suite_loads_itself_is_masked(untraced_toy, launch_method):
    toy = untraced_toy
    toy.configure(launch_method=launch_method)
    toy.commit(library="def use(token, crash=False): return 1", suite=LOADING)
    toy.commit(library=USING)

    recorded = toy.asvgate("run", "HEAD^!", "--rounds", 1, "--show-stderr")
    compared = toy.asvgate("compare", "HEAD^", "--show-stderr", *reports(toy))

    assert "madeUp" not in recorded.text + compared.text
    assert holding(toy, "madeUp") == []
    for shown in ("track_parameter('****')", "401 for ****", "sent ****", "status 3"):
        assert shown in compared.text


def test_continuous_shows_no_secret_that_a_setup_loads(toy):
    suite = """
        import os

        def setup(*params):
            os.environ["API_TOKEN"] = f"madeUp{os.getpid()}Token"  # Each process has its own.

        def track_print():
            print("sent", os.environ["API_TOKEN"], flush=True)
            return 1

        def track_return():
            return os.environ["API_TOKEN"]

        def track_raise(size):  # With parameters, asv shows the error even without --show-stderr.
            raise OSError("401 for " + os.environ["API_TOKEN"])

        track_raise.params = [1]
    """
    toy.commit(library="", suite=suite)
    toy.commit(library="CHANGED = True")

    # In a process of its own, since asv runs in a fork, whose output the toy does not capture.
    arguments = "continuous", "HEAD^", "--all", "--show-stderr"
    outcome = toy.execute(sys.executable, "-m", "asvgate", *arguments)

    assert "madeUp" not in outcome.text
    for shown in ("with asv", "sent ****", "returned '****'", "401 for ****"):
        assert shown in outcome.text


def test_a_secret_that_a_conftest_loads_is_masked(untraced_toy):
    toy = untraced_toy
    toy.git("clean", "-qfd", "benchmarks")
    toy.write("asvgate.toml", 'runner = "pytest-benchmark"')
    toy.env |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_benchmark.plugin"}
    toy.write("benchmarks/conftest.py", f"import os\nos.environ['API_TOKEN'] = '{PASSWORD}'")
    test = "def test_x(benchmark): raise OSError('401 for ' + os.environ['API_TOKEN'])"
    toy.write("benchmarks/test_a.py", f"import os\n{test}")
    toy.commit(library="")

    outcome = toy.asvgate("run", "HEAD^!", "--rounds", 1, "--show-stderr")

    assert PASSWORD not in outcome.text
    assert holding(toy, "401 for ****")
    assert holding(toy, PASSWORD) == []
