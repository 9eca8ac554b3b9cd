"""uv takes over from pip only with pip's settings."""

import pytest

from asvgate.project.installers import with_uv

OURS = "https://index.invalid/simple"


@pytest.fixture
def configured(tmp_path):
    def variables(text="", **more):
        (file := tmp_path / "pip.conf").write_text(text)
        return {"PIP_CONFIG_FILE": str(file), "XDG_CONFIG_DIRS": str(tmp_path), **more}

    return variables


def test_the_users_index_is_uvs_too_and_a_variable_overrides_the_file(configured):
    variables = configured(f"[global]\nindex-url={OURS}\nfind-links=a", PIP_FIND_LINKS="b c")
    command, given = with_uv(["install", "six"], "python", variables)
    assert (given["UV_DEFAULT_INDEX"], given["UV_FIND_LINKS"]) == (OURS, "b,c")
    assert OURS not in " ".join(command)


def test_a_setting_that_uv_would_not_know_of_leaves_the_work_to_pip(configured):
    assert with_uv(["install", "six"], "python", configured("[install]\nno-binary=six")) is None


def test_wheels_of_dependencies_are_left_to_pip(configured):
    assert with_uv(["wheel", "-w", "out", "."], "python", configured()) is None
