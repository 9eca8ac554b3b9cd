"""Building the C extensions, and doing without them."""

import os

import pytest

LOAD = """
import warnings
from cudaops import native
with warnings.catch_warnings(record=True) as caught:
    print(native.load('launch') is not None, *(warning.message for warning in caught))
"""


@pytest.fixture
def load(python, tmp_path):
    clean = {"XDG_CACHE_HOME": str(tmp_path), "CUDAOPS_NATIVE": ""}
    return lambda **env: python(LOAD, env=os.environ | clean | env)


def test_an_extension_is_built_once(load, extension):
    extension("launch")
    assert load() == "True"
    assert load(CC="false") == "True"


@pytest.mark.parametrize("compiler", ["false", "no-such-compiler"])
def test_a_failed_build_warns_with_its_cause(load, compiler):
    loaded, message = load(CC=compiler).split(" ", 1)
    assert loaded == "False"
    assert "CUDAOPS_NATIVE=0" in message
    assert compiler in message


def test_it_can_be_turned_off_in_silence(load):
    assert load(CUDAOPS_NATIVE="0", CC="false") == "False"
