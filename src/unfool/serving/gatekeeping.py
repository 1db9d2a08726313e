"""What every request passes first: the token, the size limit and the metrics."""

import time
from secrets import compare_digest

from prometheus_client import CollectorRegistry, Counter, Histogram
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 2**21  # bytes
_TOO_LARGE = f"A request may have up to {MAX_BODY:,} bytes. Send fewer or shorter texts."
_OPEN = ("/health", "/docs", "/openapi.json")
_COUNTED = ("/", "/detect")


class Gatekeeper:
    def __init__(self, app: ASGIApp, token: str | None, registry: CollectorRegistry) -> None:
        self._app, self._token = app, token
        self._requests = Counter("unfool_requests", "Requests answered", ["path", "status"], registry=registry)
        self._seconds = Histogram("unfool_request_seconds", "Time to answer", ["path"], registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, received, path = time.perf_counter(), 0, scope["path"] if scope["path"] in _COUNTED else "other"

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > MAX_BODY:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._requests.labels(path, message["status"]).inc()
                self._seconds.labels(path).observe(time.perf_counter() - start)
            await send(message)

        return await (self._refusal(scope) or self._app)(scope, limited, counted)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        scheme, _, given = headers.get("authorization", "").partition(" ")
        admitted = not self._token or (
            scheme.lower() == "bearer" and compare_digest(given.encode(), self._token.encode())
        )
        if not admitted and scope["path"] not in _OPEN:
            return JSONResponse(
                {"error": "Send the token as `Authorization: Bearer`."}, 401, {"WWW-Authenticate": "Bearer"}
            )
        return JSONResponse({"error": _TOO_LARGE}, 413) if int(headers.get("content-length", 0)) > MAX_BODY else None
