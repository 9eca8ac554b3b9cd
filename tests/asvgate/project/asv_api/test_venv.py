"""Real virtual environments, filled from a folder of wheels."""

import os
from importlib import metadata

import pytest

from asvgate import api
from tests.support.wheels import repack_installed, write_wheel

BACKEND = """
import pathlib, zipfile
def build_wheel(folder, *_, **__):
    name, info = "toy-1-py3-none-any.whl", "toy-1.dist-info"
    with zipfile.ZipFile(pathlib.Path(folder, name), "w") as wheel:
        wheel.write("toy/__init__.py")
        about = "Metadata-Version: 2.1\\nName: toy\\nVersion: 1\\n"
        wheel.writestr(f"{info}/METADATA", about + pathlib.Path("needs").read_text())
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        names = [*wheel.namelist(), f"{info}/RECORD"]
        wheel.writestr(names[-1], "".join(f"{each},,\\n" for each in names))
    return name
"""
PYPROJECT = """
[build-system]
requires = ["absent; python_version < '3'"]
build-backend = "backend"
backend-path = ["."]
"""


@pytest.fixture
def toy(toy):
    wheels = repack_installed(toy.scratch / "wheels", ["asv-runner", "build", "wheel"])
    write_wheel(wheels, "pympler", "1", "raise ImportError")
    for name in ("gadget", "tabulate"):
        for version in ("1.0", "1.1", "99"):
            write_wheel(wheels, name, version, f"VALUE = {version}")
    toy.env = {name: value for name, value in toy.env.items() if not name.startswith("PIP_")}
    toy.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels), "PIP_CONFIG_FILE": os.devnull}
    toy.configure(environment_type="virtualenv", plugins=None, thin=None)
    for name, text in {"backend.py": BACKEND, "pyproject.toml": PYPROJECT}.items():
        toy.write(name, text)
    toy.write("needs", "Requires-Dist: gadget")
    toy.commit(library="", suite="import gadget\ndef track_it(): return gadget.VALUE")
    toy.enter()
    return toy


def installed(toy, name):
    return [each.read_text().strip() for each in toy.path.glob(f".asv/**/{name}-*/INSTALLER")]


def test_uv_installs_the_matrixs_version_whatever_the_command_would_upgrade(toy):
    forcing = "python -m pip install --force-reinstall {wheel_file}"
    toy.configure(matrix={"gadget": ["1.0"]}, install_command=[forcing])
    (case,) = api.compare("HEAD", quick=True).cases
    assert (case.before, case.after) == (1, 1)
    assert installed(toy, "toy") == ["uv", "uv"]


@pytest.mark.lengthy
def test_a_command_that_replaces_a_pinned_version_gives_no_verdict(toy):
    toy.configure(matrix={"gadget": ["1.0"]}, build_command=[], uninstall_command=[])
    toy.configure(install_command=["python -m pip install --upgrade gadget"])
    result = api.doctor(build=True)
    assert "pins gadget==1.0, but the install commands left 99" in str(result.report.rows)


@pytest.mark.lengthy
def test_without_conda_pip_reads_the_matrix_as_conda_would(toy, monkeypatch):
    monkeypatch.setenv("CONDA_EXE", "absent")
    monkeypatch.setattr("asvgate.project.backends.find_spec", lambda name: None)
    toy.configure(environment_type="conda", matrix={"gadget": ["1"]})
    outcome = toy.judge("continuous", "HEAD", "HEAD", "--quick", env={"CONDA_EXE": "absent"})
    assert (outcome.status, outcome.json["cases"][0]["after"]) == (0, 1.1)
    assert '"conda" is replaced by "virtualenv"' in outcome.stderr


@pytest.mark.lengthy
def test_a_side_borrows_a_package_unless_it_requires_another_version(toy):
    toy.write("asvgate.toml", "borrow = true")
    suite = "import tabulate\ndef track_it(): return getattr(tabulate, 'VALUE', 1)"
    for wanted in (f"=={metadata.version('tabulate')}", ">=99"):
        toy.write("needs", f"Requires-Dist: tabulate{wanted}")
        toy.commit(suite=suite)

    (case,) = api.compare("main~1", quick=True).cases

    assert (case.before, case.after) == (1, 99)
    assert (len(installed(toy, "tabulate")), installed(toy, "asv_runner")) == (1, [])


def test_a_side_borrows_setuptools_too(toy):
    """torch requires an older one than virtualenv brings, and there may be no index to ask."""
    pytest.importorskip("setuptools")
    toy.write("asvgate.toml", "borrow = true")
    toy.write("needs", f"Requires-Dist: setuptools=={metadata.version('setuptools')}")
    toy.commit(suite="import setuptools\ndef track_it(): return 1")

    (case,) = api.compare("main", quick=True).cases

    assert case.after == 1
    assert installed(toy, "setuptools") == []
