"""The few calls of GitHub's API that a comment needs, set up from a job's environment."""

import contextlib
import itertools
import json
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import tenacity

from asvgate.model.errors import CannotMeasure
from asvgate.model.progress import say
from asvgate.project.events import job_variable

_PAGE = 100
_TIMEOUT_SECONDS = 30
_PATIENCE_SECONDS = 65 * 60  # The limit on requests is counted by the hour.


class _RateLimited(OSError):
    """A rate limit rejected the request. It had no effect, so even a POST may be sent again."""

    def __init__(self, seconds: float | None) -> None:
        super().__init__("the rate limit was not lifted in time")
        self.seconds = seconds


@dataclass(frozen=True)
class Repository:
    api: str
    name: str
    token: str = field(repr=False)

    @classmethod
    def of_this_job(cls) -> "Repository":
        return cls(*map(job_variable, ("GITHUB_API_URL", "GITHUB_REPOSITORY", "GITHUB_TOKEN")))

    def login(self) -> str | None:
        """Return the token's owner, if known. For an app or a job, only GraphQL gives it."""
        # GitHub Enterprise Server has /api/graphql beside /api/v3.
        graphql, query = f"{self.api.removesuffix('/v3')}/graphql", "{ viewer { login } }"
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            return str(self._request("GET", f"{self.api}/user")["login"])
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            answer = self._request("POST", graphql, {"query": query})
            return str(answer["data"]["viewer"]["login"])
        return None

    def items(self, path: str, **query: str) -> Iterator[Any]:
        for page in itertools.count(1):
            paging = urllib.parse.urlencode({**query, "per_page": _PAGE, "page": page})
            yield from (found := self.call("GET", f"{path}?{paging}"))
            if len(found) < _PAGE:
                return

    def call(self, method: str, path: str, body: object = None) -> Any:
        # A POST that seemed to fail may have made its comment.
        url, is_repeatable = f"{self.api}/repos/{self.name}/{path}", method != "POST"
        try:
            return self._request(method, url, body, is_repeatable)
        except (OSError, ValueError) as error:
            advice = " The job needs `pull-requests: write`." if _status(error) == 403 else ""
            raise CannotMeasure(f"GitHub: {method} {path}: {error}.{advice}") from None

    def _request(
        self, method: str, url: str, body: object = None, is_repeatable: bool = True
    ) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
        request = urllib.request.Request(url, data, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda error: _may_repeat(error, is_repeatable)),
            stop=tenacity.stop_after_attempt(4) | tenacity.stop_before_delay(_PATIENCE_SECONDS),
            wait=_pause,
            before_sleep=lambda state: say(f"GitHub: trying again in {state.upcoming_sleep:.0f} s"),
            reraise=True,
        )
        return retrying(_send, request)


def _send(request: urllib.request.Request) -> Any:
    try:
        with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        if error.code not in (403, 429):
            raise
        if (after := error.headers.get("retry-after", "")).isdigit():
            raise _RateLimited(int(after)) from None
        reset = error.headers.get("x-ratelimit-reset", "")
        if error.headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
            raise _RateLimited(max(0, int(reset) - time.time()) + 1) from None
        if error.code == 429 or b"rate limit" in error.read():
            raise _RateLimited(None) from None
        raise


def _may_repeat(error: BaseException, is_repeatable: bool) -> bool:
    return isinstance(error, _RateLimited) or (is_repeatable and _status(error) >= 500)


def _pause(state: tenacity.RetryCallState) -> float:
    """Return the seconds to wait before a retry, which double with each attempt.

    After a rate limit, wait as long as GitHub says, or else start from a minute.
    """
    error, growth = state.outcome and state.outcome.exception(), 2.0 ** (state.attempt_number - 1)
    if not isinstance(error, _RateLimited):
        return 0.5 * growth
    return 60 * growth if error.seconds is None else error.seconds


def _status(error: BaseException) -> int:
    """Return the error's HTTP status. No answer, or a garbled one, counts as 500."""
    if isinstance(error, urllib.error.HTTPError):
        return error.code
    return 500 if isinstance(error, OSError | ValueError) else 0
