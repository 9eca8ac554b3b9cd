"""A mock of the few GitHub endpoints that `asvgate comment` calls."""

import json
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

BOT, TOKEN, REPOSITORY, NUMBER = "github-actions[bot]", "not-a-real-token", "our/toy", 7


@dataclass
class GitHub:
    url: str = ""
    head: dict = field(default_factory=lambda: {"label": "fork:slow", "sha": "a" * 40})
    owner: str = BOT
    """Of the token."""
    has_graphql: bool = True
    comments: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    """Statuses with which to answer the next requests."""
    limits: list = field(default_factory=list)
    """The status, headers and message with which to refuse the next POSTs."""

    def add(self, login, body):
        number = len(self.comments)
        comment = {"id": number, "user": {"login": login}, "html_url": f"comment-{number}"}
        self.comments.append(comment | {"body": body})
        return self.comments[-1]

    def answer(self, method, path, query, body):
        if self.faults:
            return self.faults.pop(0), {}
        if body and len(body.get("body", "")) > 65_536:
            return 422, {}
        size, page = int(query.get("per_page", 30)), int(query.get("page", 1))
        match method, path.removeprefix(f"/repos/{REPOSITORY}/").split("/"):
            case "GET", ["", "user"]:
                return (403, {}) if self.owner.endswith("[bot]") else (200, {"login": self.owner})
            case "POST", ["", "graphql"] if self.has_graphql and "viewer" in body["query"]:
                return 200, {"data": {"viewer": {"login": self.owner}}}
            case "GET", ["pulls"]:
                return 200, [{"number": NUMBER, "head": self.head}] * (
                    query["head"] == self.head["label"]
                )
            case "GET", ["issues", number, "comments"] if number == str(NUMBER):
                return 200, self.comments[size * (page - 1) : size * page]
            case "POST", ["issues", number, "comments"] if number == str(NUMBER):
                return 201, self.add(self.owner, body["body"])
            case "PATCH", ["issues", "comments", number]:
                self.comments[int(number)].update(body)
                return 200, self.comments[int(number)]
        return 404, {}

    def handler(self):
        github = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                url, size = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
                body = json.loads(self.rfile.read(size) or "null")
                status, headers, answer = 401, {}, {}
                if self.command == "POST" and github.limits:
                    status, headers, answer["message"] = github.limits.pop(0)
                elif self.headers["Authorization"] == f"Bearer {TOKEN}":
                    query = dict(parse_qsl(url.query))
                    status, answer = github.answer(self.command, url.path, query, body)
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps(answer).encode())

            do_GET = do_POST = do_PATCH = respond

        return Handler

    def run_event(self):
        """For a fork, GitHub leaves the list of pull requests empty."""
        owner, branch = self.head["label"].split(":")
        run = {"id": 1, "conclusion": "failure", "html_url": "run-1", "pull_requests": []}
        head = {"head_sha": self.head["sha"], "head_branch": branch}
        return {"workflow_run": run | head | {"head_repository": {"owner": {"login": owner}}}}

    def variables(self, folder, event):
        (folder / "event.json").write_text(json.dumps(event))
        return {
            "GITHUB_API_URL": self.url,
            "GITHUB_SERVER_URL": "https://code.invalid",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": "1",
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "no_proxy": "127.0.0.1",
        }
