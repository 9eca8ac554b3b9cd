"""Plays a job's steps as they stand in the YAML, against a bare remote.

`run:` steps are really run. GitHub's own actions are stood in for: a checkout is a detached clone,
and artifacts are folders.
"""

import hashlib
import json
import operator
import re
import shutil
import sys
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
        "always": lambda: True,
        "cancelled": lambda: context.get("cancelled", False),
        "contains": operator.contains,
        "format": str.format,
        "fromJSON": yaml.safe_load,
        "hashFiles": lambda *patterns: hash_files(context["workspace"], patterns),
    }

    def translate(token):
        if token[0][0] == "'" or token[0] in functions:
            return token[0]
        if token[0].startswith(("env.", "steps.")):
            return repr(context.get(token[0], ""))
        word = {"&&": " and ", "||": " or ", "!": " not "}.get(token[0])
        return word or repr(context[token[0]])

    return eval(re.sub(r"'[^']*'|&&|\|\||!(?!=)|[a-zA-Z][\w.-]*", translate, expression), functions)


def hash_files(folder, patterns):
    found = b"".join(path.read_bytes() for each in patterns for path in sorted(folder.glob(each)))
    return hashlib.sha256(found).hexdigest() if found else ""


def expand(text, context):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda found: str(evaluate(found[1], context)), str(text))


@dataclass
class Job:
    workspace: Path
    failed: bool = False
    log: str = ""
    summary: str = ""
    outputs: dict = field(default_factory=dict)


@dataclass
class Rehearsal:
    toy: object
    env: dict = field(default_factory=dict)
    deployed: Path | None = None

    def __post_init__(self):
        self.remote, self.artifacts = (
            self.toy.scratch / "remote.git",
            self.toy.scratch / "artifacts",
        )
        self.caches = {}
        self.toy.git("clone", "-q", "--bare", ".", self.remote)

    def trigger(self, event):
        (path := self.toy.scratch / "event.json").write_text(json.dumps(event))
        self.env["GITHUB_EVENT_PATH"] = path

    def job(self, workflow, name, context=None, ref="main"):
        job = load(f".github/workflows/{workflow}.yml")["jobs"][name]
        context = dict(context or {})
        if "workflow_run" in job.get("if", "") and not evaluate(job["if"], context):
            return None
        played = self.play(job["steps"], context, ref, job.get("env", {}))
        played.outputs = {
            key: expand(text, context) for key, text in job.get("outputs", {}).items()
        }
        return played

    def play(self, steps, context, ref, env):
        # A runner's folders have the same names in every job, and start empty.
        folder = self.toy.scratch / "the runner"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        job, summary = Job(folder / "work"), folder / "summary.md"
        context |= {"runner.temp": str(folder), "workspace": job.workspace}
        runner = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_WORKSPACE": job.workspace,
            "RUNNER_TEMP": folder,
        }
        env = env | self.env | runner | {"GITHUB_STEP_SUMMARY": summary}
        for step in steps:
            condition = step.get("if", "").strip("${} ")
            stopped = job.failed or context.get("cancelled")
            if stopped and not re.search(r"(cancelled|always)\(\)", condition):
                continue
            if condition and not evaluate(condition, context):
                continue
            context[f"steps.{step.get('id')}.outcome"] = "success"
            if "uses" in step:
                inputs = {key: expand(text, context) for key, text in step.get("with", {}).items()}
                env |= self._stand_in(step["uses"].partition("@")[0], inputs, context, ref)
                continue
            if step.get("name") == context.get("runs out of time in", ""):
                context["cancelled"] = True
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

    def _stand_in(self, action, inputs, context, ref):
        """Returns the variables that it sets."""
        workspace = context["workspace"]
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
                assert inputs.get("overwrite") or not target.exists(), "two artifacts of one name"
                shutil.copytree(workspace / inputs["path"], target, dirs_exist_ok=True)
            case "deploy-pages":
                self.deployed = self.artifacts / inputs.get("artifact_name", "github-pages")
                assert self.deployed.is_dir()
            case "cache/restore":
                if prefix := inputs.get("restore-keys"):
                    for key in [key for key in self.caches if key.startswith(prefix)][-1:]:
                        shutil.copytree(self.caches[key], inputs["path"], dirs_exist_ok=True)
                    return {}
                context["steps.environments.outputs.cache-primary-key"] = inputs["key"]
                if kept := self.caches.get(inputs["key"]):
                    context["steps.environments.outputs.cache-hit"] = "true"
                    shutil.copytree(kept, inputs["path"], symlinks=True)
            case "cache/save":
                assert inputs["key"] not in self.caches, "a cache cannot be changed"
                if Path(inputs["path"]).exists():
                    kept = self.toy.scratch / f"cache {len(self.caches)}"
                    self.caches[inputs["key"]] = shutil.copytree(
                        inputs["path"], kept, symlinks=True
                    )
            case "download-artifact":
                for source in self.artifacts.glob(inputs.get("name") or inputs["pattern"]):
                    shutil.copytree(source, inputs["path"], dirs_exist_ok=True)
            case _:
                raise AssertionError(f"nothing stands in for {action}")
        return {}
