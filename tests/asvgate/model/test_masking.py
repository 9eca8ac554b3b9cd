import base64
import html
import json
import os
import re
import reprlib
import shlex
import string
import textwrap
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asvgate.measure.redactor import OUTPUT_BYTES_READ, OUTPUT_CHARACTERS, Redactor
from asvgate.model.masking import Masker
from asvgate.runners import messages
from asvgate.runners.protocol import Contents

TOKEN = "madeUpT0ken0123456789"
ENCODINGS = [
    str,
    repr,
    ascii,
    json.dumps,
    shlex.quote,
    html.escape,
    quote,
    quote_plus,
    lambda text: quote(quote(text, safe="")),
    lambda text: repr(text.encode()),
    lambda text: repr(repr(text)),
    lambda text: json.dumps(repr(text)),
]
words = st.text(string.ascii_letters + string.digits, min_size=3, max_size=3)
marks = st.text(string.punctuation + " \n\té€😀", max_size=3)
secrets = st.lists(st.tuples(words, marks), min_size=3, max_size=8).map(
    lambda parts: "".join(f"Z{word}{mark}" for word, mark in parts) + "Z"
)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@pytest.mark.parametrize(
    "name",
    [
        *("API_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "MYSQL_PWD", "DB_PASS", "GH_PAT"),
        *("MY_APIKEY", "NPM_CONFIG__AUTH", "SLACK_WEBHOOK_URL", "apiToken", "CI_JOB_JWT"),
    ],
)
def test_the_value_of_a_secret_variable_is_masked(name):
    assert Masker([(name, TOKEN)]).text(f"401 for {TOKEN}.") == "401 for ****."


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("TOKENIZERS_PARALLELISM", "false"),
        ("TOKENIZER_NAME", "bert-base-uncased"),
        ("MAX_TOKENS", "131072"),
        ("GIT_AUTHOR_NAME", "A long name"),
        ("PYTHON_KEYRING_BACKEND", "keyring.backends.null"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("PWD", "/no/such/folder"),
        ("PATH", "/no/such/folder"),
        ("SIGNING_KEY_FILE", "/dev/null"),
    ],
)
def test_other_variables_stay(name, value):
    assert Masker([(name, value)]).text(f"It is {value}") == f"It is {value}"


def test_a_password_inside_any_variable_is_masked_on_its_own():
    masker = Masker([("DB_URL", "postgres://ci:made%40upword@db.invalid/x")])
    assert masker.text("ci cannot log in with made@upword") == "ci cannot log in with ****"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("GET /v1?q=1&api_key=abcd1234&n=2", "GET /v1?q=1&api_key=****&n=2"),
        (
            "(https://a.invalid/?X-Amz-Signature=0a1b2c3d4e).",
            "(https://a.invalid/?X-Amz-Signature=****).",
        ),
        ("https://a.invalid/?to=b?token=abcd1234", "https://a.invalid/?to=b?token=****"),
        ("db://ci:a/b@db.invalid/x", "db://****@db.invalid/x"),
        ("https://a.invalid:443/@scope/name", None),
        ("redis://:word@db.invalid", "redis://****@db.invalid"),
        ("{'user': 'ci', 'password': 'a b'}", "{'user': 'ci', 'password': '****'}"),
        ("Login(password='word', port=1)", "Login(password='****', port=1)"),
        ("'host=db password=word port=1'", "'host=db password=**** port=1'"),
        ("Uid=ci;Pwd=word;", "Uid=ci;Pwd=****;"),
        ("{'Authorization': 'Bearer a.b-c'}", "{'Authorization': 'Bearer ****'}"),
        ("connect(password=word, api_key=os.environ['KEY'])", None),
        ("https://a.invalid/?key=1&max_tokens=4096&author=somebody", None),
    ],
)
def test_a_secret_is_known_by_its_place(text, shown):
    masker = Masker([])
    assert masker.text(text) == masker.name(text) == (shown or text)
    assert masker.name(shown or text) == (shown or text)


@seeded
@given(secrets, st.sampled_from(ENCODINGS))
def test_a_secret_is_masked_however_it_is_quoted(secret, encode):
    masked = Masker([("API_TOKEN", secret)]).text(f"before {encode(secret)} after")
    assert "Z" not in masked
    assert re.fullmatch(r"before .{0,3}\*{4}.{0,3} after", masked)


@pytest.mark.parametrize(
    "shorten", [reprlib.repr, lambda text: text[:15], lambda text: textwrap.fill(text, 21)]
)
def test_a_secret_that_another_program_shortened_is_masked(shorten):
    assert not re.search(r"\w", Masker([("API_TOKEN", TOKEN * 2)]).text(shorten(TOKEN * 2)))


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_a_secret_in_base64_is_masked(user):
    encoded = base64.b64encode(f"{user}:{TOKEN}".encode()).decode()
    assert len(Masker([("API_TOKEN", TOKEN)]).text(encoded)) <= 16


@pytest.mark.parametrize("kept", range(1, len(TOKEN), 4))
@pytest.mark.parametrize("filler", [".", TOKEN])
def test_cutting_long_output_leaves_no_part_of_a_secret(kept, filler):
    redactor = Redactor(Masker([("API_TOKEN", TOKEN)]))
    for cut in (OUTPUT_CHARACTERS, OUTPUT_BYTES_READ):
        log = TOKEN + " " + (filler * (cut // len(filler) - 2)).ljust(cut - kept - 1)
        assert not re.search(r"\w", redactor.output(log.encode()[-OUTPUT_BYTES_READ:]))


def test_a_name_is_masked_by_what_its_own_listing_set_and_not_by_what_ran_before():
    redactor = Redactor(Masker([]))
    os.write(redactor.variables_file, messages.encode(["CACHE_KEY", "resnet_50"]))
    assert redactor.output(b"resnet_50") == "****"

    listed = messages.Listed(Contents([], ["resnet_50", TOKEN]), [("API_TOKEN", TOKEN)])
    assert redactor.reply(listed).left_out == ["resnet_50", "****"]


def test_paths_are_relative_to_the_innermost_root(monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    masker = Masker([], [Path("/home/me/a b"), Path("/")]).relative_to([Path("/home/me/a b/env/0")])
    shown = {
        'File "/home/me/a b/suite/x.py", line 3': 'File "suite/x.py", line 3',
        "/home/me/a b/env/0/toy.py in /home/me/a b.": "toy.py in ..",
        "/home/me/a%20b/data": "data",
        '"/opt/py/lib/site-packages/toy/a.py"': '"site-packages/toy/a.py"',
        "/home/me/a bc/x and /usr/lib/libc.so": "~/a bc/x and /usr/lib/libc.so",
    }
    assert {text: masker.text(text) for text in shown} == shown


def test_names_stay_distinct_and_do_not_depend_on_the_secret():
    def names(*passwords):
        return Masker([]).names([*(f"'db://ci:{each}@host'" for each in passwords), "'local'"])

    expected = ("'db://****@host' (0)", "'db://****@host' (1)", "'local'")
    assert names("one", "two") == names("y", "x") == Masker([]).names(expected) == expected
    assert names("one") == ("'db://****@host'", "'local'")


@pytest.mark.parametrize(
    "pattern", [re.escape("x('db://ci:a-b@host')"), "db://****@host", r"db://\*\*\*\*@", "host"]
)
def test_a_pattern_finds_the_masked_name(pattern):
    assert re.search(Masker([]).pattern(pattern), "x('db://****@host')")
