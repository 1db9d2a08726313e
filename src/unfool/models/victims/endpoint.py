"""An HTTP endpoint that speaks Hugging Face's text-classification protocol, as a function."""

import json
import os
import time
from collections.abc import Sequence
from ipaddress import ip_address
from typing import Any

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from unfool.errors import ModelError, UnfoolError
from unfool.text.spans import Input

TOKEN_VARIABLE = "UNFOOL_TOKEN"
FIRST_WAIT = 0.5  # seconds; it doubles with each try
_TRIES, _LONGEST_WAIT, _TIMEOUT = 6, 60.0, 60.0
_ALL_CLASSES = 1000
_ABOUT_THE_TEXT = (400, 413, 422)
_RESUME = "Finished rows are saved; run the same command again to go on."


class _Busy(Exception):
    """A failure that may pass. The arguments say what happened, and how long the server asked us to wait."""


def is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def _is_local(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Endpoint:
    """`rate` is in requests a second. `max_queries` caps the texts sent, counting those sent again."""

    def __init__(self, url: str, request_size: int, rate: float, max_queries: int | None) -> None:
        try:
            self._url = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise UnfoolError("The model's URL cannot be read. Write it as https://host/path.") from error
        self.name = str(self._url.copy_with(userinfo=b"", query=None, fragment=None))
        """Without the parts of a URL that can hold a secret."""
        self._token, local = os.environ.get(TOKEN_VARIABLE, "").strip(), _is_local(self._url.host)
        if not (self._token.isascii() and self._token.isprintable()):
            raise UnfoolError(f"{TOKEN_VARIABLE} holds characters that a header cannot. Copy the token again.")
        if self._token and self._url.scheme == "http" and not local:
            raise UnfoolError(f"{TOKEN_VARIABLE} would travel unencrypted to {self.name}. Use https, or unset it.")
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        self._client = httpx.Client(headers=headers, timeout=_TIMEOUT, trust_env=not local)
        self._size, self._gap, self._cap = request_size, 1 / rate, max_queries
        self._sent, self._next_at = 0, 0.0

    def __call__(self, inputs: Sequence[Input]) -> list[Any]:
        retrying = Retrying(
            stop=stop_after_attempt(_TRIES), wait=_wait, retry=retry_if_exception_type(_Busy), reraise=True
        )
        try:
            parts = (inputs[start : start + self._size] for start in range(0, len(inputs), self._size))
            return [answer for part in parts for answer in retrying(self._post, part)]
        except _Busy as busy:
            raise UnfoolError(f"{self.name} failed {_TRIES} times in a row ({busy.args[0]}). {_RESUME}") from None

    def _post(self, inputs: Sequence[Input]) -> list[Any]:
        if self._cap is not None and self._sent + len(inputs) > self._cap:
            raise UnfoolError(f"Stopped at --max-queries, with {self._sent:,} of {self._cap:,} texts sent. {_RESUME}")
        time.sleep(max(0.0, self._next_at - time.monotonic()))
        self._sent, self._next_at = self._sent + len(inputs), time.monotonic() + self._gap
        texts = [item if isinstance(item, str) else {"text": item[0], "text_pair": item[1]} for item in inputs]
        try:
            response = self._client.post(self._url, json={"inputs": texts, "parameters": {"top_k": _ALL_CLASSES}})
        except httpx.RequestError as error:
            raise _Busy(type(error).__name__, "") from None
        # The body is never quoted: a server may echo the token in it.
        status = f"HTTP {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
        if response.status_code in (408, 429) or response.is_server_error:
            raise _Busy(status, response.headers.get("Retry-After", ""))
        if response.status_code in _ABOUT_THE_TEXT:
            raise ModelError(f"{self.name} answered {status}. If it takes fewer texts at once, lower --request-size.")
        if not response.is_success:
            raise UnfoolError(f"{self.name} answered {status}. Check the URL, and the token in {TOKEN_VARIABLE}.")
        return self._answers(response, len(inputs))

    def _answers(self, response: httpx.Response, count: int) -> list[Any]:
        try:
            answers = json.loads(response.text.replace(self._token, "***") if len(self._token) > 7 else response.text)
        except ValueError:
            answers = None
        if count == 1 and isinstance(answers, list) and len(answers) > 1:  # some servers unwrap a lone answer
            return [answers]
        if not isinstance(answers, list) or len(answers) != count:
            raise UnfoolError(
                f"{self.name} did not answer {count} text(s) with a JSON list of as many answers. "
                "For another protocol, call it from a function: file.py:function."
            )
        return answers


def _wait(state: RetryCallState) -> float:
    busy: Any = state.outcome and state.outcome.exception()
    asked = float(busy.args[1]) if busy.args[1].isdecimal() else 0.0
    return min(_LONGEST_WAIT, max(asked, FIRST_WAIT * 2.0 ** (state.attempt_number - 1)))
