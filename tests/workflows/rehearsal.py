"""Plays a job's steps as they stand in the YAML, against a bare remote.

`run:` steps are really run. GitHub's own actions are stood in for: a checkout is a detached clone,
and artifacts are folders.
"""

import re
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
# Stands in for an install of several gigabytes.
MAKEFILE = f"install:\n\tmkdir .venv && ln -s '{Path(sys.executable).parent}' .venv/bin\n"


def load(name):
    return yaml.safe_load((ROOT / name).read_text())


def evaluate(expression, context):
    """The part of GitHub's expressions that our files use."""
    functions = {
        "cancelled": lambda: False,
        "format": str.format,
        "fromJSON": yaml.safe_load,
        "hashFiles": lambda name: "found" * (context["workspace"] / name).exists(),
    }

    def translate(token):
        if token[0][0] == "'" or token[0] in functions:
            return token[0]
        operator = {"&&": " and ", "||": " or ", "!": " not "}.get(token[0])
        return operator or repr(context[token[0]])

    return eval(re.sub(r"'[^']*'|&&|\|\||!(?!=)|[a-zA-Z][\w.-]*", translate, expression), functions)


def expand(text, context):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(evaluate(found[1], context)), str(text))


@dataclass
class Job:
    workspace: Path
    failed: bool = False
    log: str = ""
    summary: str = ""


@dataclass
class Rehearsal:
    toy: object
    env: dict = field(default_factory=dict)

    def __post_init__(self):
        self.remote, self.artifacts = (
            self.toy.scratch / "remote.git",
            self.toy.scratch / "artifacts",
        )
        self.toy.git("clone", "-q", "--bare", ".", self.remote)

    def job(self, workflow, name, context=None, ref="main"):
        job = load(f".github/workflows/{workflow}.yml")["jobs"][name]
        return self.play(job["steps"], context or {}, ref, job.get("env", {}))

    def play(self, steps, context, ref, env):
        folder = Path(tempfile.mkdtemp(dir=self.toy.scratch, prefix="job "))
        job, summary = Job(folder / "work"), folder / "summary.md"
        context = {"runner.temp": str(folder), "workspace": job.workspace} | context
        runner = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_WORKSPACE": job.workspace,
            "RUNNER_TEMP": folder,
        }
        env = env | self.env | runner | {"GITHUB_STEP_SUMMARY": summary}
        for step in steps:
            condition = step.get("if", "").strip("${} ")
            if job.failed and "cancelled()" not in condition:
                continue
            if condition and not evaluate(condition, context):
                continue
            if "uses" in step:
                inputs = {key: expand(text, context) for key, text in step.get("with", {}).items()}
                env |= self._stand_in(step["uses"].partition("@")[0], inputs, job.workspace, ref)
                continue
            summary.write_text("")
            variables = {
                key: expand(text, context) for key, text in (env | step.get("env", {})).items()
            }
            shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            outcome = self.toy.execute(*shell, cwd=job.workspace, env=variables)
            assert "bug in asvgate" not in outcome.text, outcome.text
            job.log += f"$ {step['run']}\n{outcome.text}"
            job.summary += summary.read_text()
            job.failed |= bool(outcome.status) and not step.get("continue-on-error")
        return job

    def _stand_in(self, action, inputs, workspace, ref):
        """Returns the variables that it sets."""
        match action.removeprefix("actions/"):
            case "checkout":
                depth = [] if inputs.get("fetch-depth") == "0" else ["--depth=1"]
                self.toy.git("init", "-q", workspace)
                for command in (
                    ["remote", "add", "origin", self.remote.as_uri()],
                    ["fetch", "-q", *depth, "origin"],
                    ["checkout", "-q", "--detach", f"origin/{inputs.get('ref', ref)}"],
                ):
                    self.toy.git("-C", workspace, *command)
            case "./.github/actions/install":
                return {"PATH": f"{Path(sys.executable).parent}:{self.toy.env['PATH']}"}
            case "upload-artifact" | "upload-pages-artifact":
                target = self.artifacts / inputs.get("name", "github-pages")
                shutil.copytree(workspace / inputs["path"], target, dirs_exist_ok=True)
            case "download-artifact":
                for source in self.artifacts.glob(inputs.get("name") or inputs["pattern"]):
                    shutil.copytree(source, inputs["path"], dirs_exist_ok=True)
            case _:
                raise AssertionError(f"nothing stands in for {action}")
        return {}
