"""Finding a project's configuration, and what its environments need."""

import pytest

from asvgate import api
from asvgate.model.errors import UsageError
from asvgate.project.asv_api.environments import list_environments
from asvgate.project.project import Project, find_config


@pytest.mark.parametrize("folder", [".", "benchmarks", "asv", "bench", "tools/perf"])
@pytest.mark.parametrize("start", [".", "src/deep", "benchmarks"])
def test_the_configuration_is_found_from_anywhere_in_the_repository(
    tmp_path, monkeypatch, folder, start
):
    root = tmp_path / "repository"
    for name in (".git", "src/deep", "benchmarks", folder):
        (root / name).mkdir(parents=True, exist_ok=True)
    (tmp_path / "asv.conf.json").touch()
    monkeypatch.chdir(root / start)
    assert find_config() is None, "the one outside is another project's"
    (root / folder / "asv.conf.json").touch()
    assert find_config() == root / folder / "asv.conf.json"


@pytest.mark.parametrize("folder", ["other/benchmarks", "examples", ".asv/snapshot"])
def test_another_projects_configuration_is_not_taken(tmp_path, monkeypatch, folder):
    for name in (".git", "other", folder):
        (tmp_path / name).mkdir(parents=True, exist_ok=True)
    (tmp_path / "other/setup.py").touch()
    (tmp_path / folder / "asv.conf.json").touch()
    monkeypatch.chdir(tmp_path)
    assert find_config() is None


@pytest.mark.parametrize(
    ("kind", "advice"),
    [("rattler", "pip install py-rattler"), ("conda", "Miniforge")],
)
def test_a_missing_backend_names_what_to_install_and_a_way_round(toy, monkeypatch, kind, advice):
    toy.configure(environment_type=kind, plugins=None)
    toy.write("environment.yml", "")  # Without one, pip would stand in.
    project = Project.load(toy.path / "asv.conf.json")
    monkeypatch.setattr("asvgate.project.backends.find_spec", lambda name: None)
    monkeypatch.setattr("shutil.which", lambda name: None)

    with pytest.raises(UsageError, match=f"{advice}.*--environment virtualenv"):
        list_environments(project, [])
    assert list_environments(project, ["virtualenv"])[0].name.startswith("virtualenv")
    toy.commit_costs(a=1.0)
    statuses = [
        api.doctor(config=project.config_path, environments=e).status for e in (None, "virtualenv")
    ]
    assert statuses == [2, 0]


def test_a_login_in_the_matrix_is_refused_before_it_names_an_environment(toy):
    toy.configure(matrix={"env": {"PIP_INDEX_URL": ["https://me:made-up@index.invalid"]}})
    with pytest.raises(UsageError, match="a URL with a login"):
        list_environments(Project.load(toy.path / "asv.conf.json"), [])
