import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from asvgate.actions.request import load_project
from asvgate.explaining import cases
from asvgate.explaining.cases import Explaining, explanations
from asvgate.explaining.tracing import tracing
from asvgate.explaining.tracing.inside import cupti
from asvgate.measure.machine.gpu import Gpu
from asvgate.measure.session import open_session
from asvgate.model.cases import cases_of
from asvgate.model.verdicts import CaseResult, Doubt, Estimate, Verdict


@pytest.fixture
def scripted_driver(toy):
    """Builds cupti.c where the project's processes find it as a toolkit's libcupti."""
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("needs cc on Linux")
    library = toy.scratch / "lib" / "libcupti.so.13"
    library.parent.mkdir()
    options = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-Wl,-Bsymbolic"]
    subprocess.run(["cc", *options, Path(__file__).with_name("cupti.c"), "-o", library], check=True)
    toy.env["TOY_LIBRARIES"] = str(library.parent)
    return library


@pytest.fixture
def scripted_gpu(toy, scripted_driver, monkeypatch):
    """The machine has a card, and a toolkit with that driver."""
    toy.env["CUDA_HOME"] = str(toy.scratch)
    toy.enter()
    if next(cupti._candidates()) != str(scripted_driver):
        pytest.skip("a real libcupti comes first")
    monkeypatch.setattr("asvgate.measure.machine.identity.find_gpu", lambda: Gpu(None, "Scripted"))


@pytest.fixture
def explain(toy, monkeypatch):
    """Traces real processes of the last two commits, under verdicts that the test gives.

    Each keyword is the end of a case's name, with its values before and after.
    """

    monkeypatch.setattr(tracing, "_STAGE_SECONDS", 0.02)
    monkeypatch.setattr(cases, "_SAMPLED", 0.0)
    monkeypatch.setattr(cases, "_SAMPLED_THOROUGHLY", 0.0)

    def run(verdict=Verdict.SLOWER, thorough=True, **values):
        doubt = Doubt.NOISY if verdict is Verdict.UNDECIDED else None
        toy.enter()
        project = load_project(None)
        with open_session(project) as session:
            (environment,) = session.environments
            builds = session.build(environment, [project.git.resolve(c) for c in ("HEAD~", "HEAD")])
            cases = {c.name.rpartition(".")[2]: c for c in cases_of(session.discover(builds[1]))}
            results = [
                CaseResult(
                    cases[name],
                    environment.name,
                    verdict,
                    Estimate(old, new, new / old),
                    doubt=doubt,
                )
                for name, (old, new) in values.items()
            ]
            traced = dict(explanations(session, builds, results, Explaining(thorough=thorough)))
        found = [traced.get(at, each) for at, each in enumerate(results)]
        assert [each.estimate for each in found] == [each.estimate for each in results]
        assert {each.verdict for each in found} == {verdict}
        return {name: each.explanation for name, each in zip(values, found, strict=True)}

    return run
