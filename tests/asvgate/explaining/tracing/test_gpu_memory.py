"""The rule that gates GPU memory, from the command to the driver."""

import json
import textwrap

import pytest

from tests.asvgate.explaining.tracing.test_kernels import SCRIPTED
from tests.asvgate.explaining.tracing.test_tracers import MIB, commit_both

SUITE = "import toy\n" + "".join(
    f"def track_{name}():\n    toy.{body}()\n    return 1\n"
    for name, body in (("grows", "grow"), ("stays", "stay"), ("unruled", "grow"))
)
RULE = '[[rule]]\nbench = "grows|stays"\ngpu_memory = true\n'


def memory_cases(outcome):
    cases = outcome.json["cases"]
    return {
        each["name"].rpartition("track_")[2]: (each["verdict"], each["before"], each["after"])
        for each in cases
        if each["unit"] == "bytes"
    }


def test_a_rule_fails_a_case_whose_gpu_memory_grows_until_that_is_accepted(toy, scripted_gpu):
    library = """
    def grow(): cuda.release(cuda.allocate(«20|30»))
    def stay(): cuda.release(cuda.allocate(«20|20»))
    """
    toy.write("asvgate.toml", RULE)
    commit_both(toy, SCRIPTED + textwrap.dedent(library), SUITE)
    outcome = toy.judge("compare", "HEAD~", "--all")
    assert memory_cases(outcome) == {
        "grows [GPU memory]": ("slower", 20 * MIB, 30 * MIB),
        "stays [GPU memory]": ("same", 20 * MIB, 20 * MIB),
    }
    assert outcome.status == 1
    assert "10 MiB more GPU memory straight from the driver" in outcome.text

    (verdict := toy.scratch / "verdict.json").write_text(json.dumps(outcome.json))
    toy.write("asvgate.toml", "")  # BASE's rule still holds.
    assert toy.asvgate("accept", "--from", verdict, "-b", "grows$", "--reason", "Meant").status == 0
    outcome = toy.judge("compare", "HEAD~", "--all", "-b", "grows")
    assert (outcome.status, memory_cases(outcome)["grows [GPU memory]"][0]) == (0, "accepted")


def test_memory_that_cannot_be_measured_does_not_pass(toy, scripted_gpu):
    toy.env["TOY_CUPTI_CRASHES"] = "1"
    toy.write("asvgate.toml", RULE)
    commit_both(toy, "def grow(): return «1|2»", SUITE)
    outcome = toy.judge("compare", "HEAD~", "--all", "-b", "grows")
    assert (outcome.status, "CUPTI" in outcome.text) == (3, True)


@pytest.mark.gpu
def test_a_larger_temporary_of_torchs_fails_the_rule(toy):
    pytest.importorskip("torch")
    del toy.env["CUDA_VISIBLE_DEVICES"]
    library = "import torch\ndef grow(): torch.empty(«16|32» << 20, device='cuda')"
    toy.write("asvgate.toml", RULE)
    commit_both(toy, library, SUITE)
    outcome = toy.judge("compare", "HEAD~", "--all", "-b", "grows")
    assert memory_cases(outcome) == {"grows [GPU memory]": ("slower", 64 * MIB, 128 * MIB)}
