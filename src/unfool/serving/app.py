"""The routes. POST / follows Hugging Face's text-classification protocol."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

import numpy as np
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, generate_latest
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from unfool.data.rows import MAX_CHARACTERS, as_text
from unfool.defenses.detector import Detector
from unfool.defenses.guard import margins
from unfool.errors import ModelError
from unfool.models.engine.samples import SAMPLE_TEXTS
from unfool.models.scheduler import Model
from unfool.models.victims.classifier import Classifier
from unfool.models.victims.transformer import in_bf16
from unfool.serving.batching import Batcher, Overloaded
from unfool.serving.gatekeeping import Gatekeeper
from unfool.text.spans import Input

MAX_TEXTS = 256  # in a request
ROOM = 400_000  # characters that may wait for the model
_PER_TEXT = 40  # characters that even an empty text counts for
_SURE = 2.0  # from this margin up, bf16 moves no probability by more than about 0.01


class Pair(BaseModel):
    text: str
    text_pair: str | None = None


class Parameters(BaseModel):
    top_k: int | None = Field(None, ge=1, description="How many classes to give. By default, all.")
    function_to_apply: Literal["softmax"] | None = None


class Texts(BaseModel):
    inputs: str | Pair | list[str | Pair]
    parameters: Parameters | None = None


class Score(BaseModel):
    label: str
    score: float
    anomaly: float | None = Field(None, description="From a hardened model: the Degree of Anomaly.")
    flagged: bool | None = Field(None, description="From a hardened model: whether a person should look.")


class Detection(BaseModel):
    anomaly: float
    flagged: bool
    spans: list[tuple[int, int]]


def _inputs(texts: Texts) -> list[Input]:
    given = texts.inputs if isinstance(texts.inputs, list) else [texts.inputs]
    fields = [[one] if isinstance(one, str) else [one.text, one.text_pair] for one in given]
    if len(given) > MAX_TEXTS or any(len(text or "") > MAX_CHARACTERS for parts in fields for text in parts):
        raise HTTPException(413, f"A request may have {MAX_TEXTS} texts, each of up to {MAX_CHARACTERS:,} characters.")
    whole = [[as_text(text, "The request", 0) for text in parts if text is not None] for parts in fields]
    return [parts[0] if len(parts) == 1 else (parts[0], parts[1]) for parts in whole]


def _classifying(model: Classifier) -> Model:
    quick = in_bf16(model)

    def scores(inputs: Sequence[Input]) -> np.ndarray:
        """bf16 answers for the texts that it is sure of, so the labels are those of the exact model."""
        if not quick:
            return model.exact(inputs)
        found = quick.fast(inputs)
        if len(close := np.flatnonzero(margins(found) < _SURE)):
            found[close] = model.exact([inputs[at] for at in close.tolist()])
        return found

    def classify(inputs: Sequence[Input]) -> list[list[dict[str, Any]]]:
        flags = model.defense.flags(inputs) if model.defense else [{}] * len(inputs)
        return [
            [{"label": model.labels[at], "score": float(row[at])} | flag for at in np.argsort(-row, kind="stable")]
            for row, flag in zip(np.exp(scores(inputs)), flags, strict=True)
        ]

    return classify


def create_app(model: Classifier, detector: Detector, token: str | None = None) -> FastAPI:
    """Each model has answered once by the time this returns, so no request loads anything."""
    app, registry, batcher = FastAPI(title="unfool", redoc_url=None), CollectorRegistry(), Batcher(ROOM)
    app.add_middleware(Gatekeeper, token=token, registry=registry)
    counted = Counter("unfool_texts", "Texts answered", ["flagged"], registry=registry)
    Gauge("unfool_waiting_characters", "Work accepted and not done", registry=registry).set_function(
        lambda: batcher.load
    )
    classify, find = _classifying(model), detector.findings
    find(SAMPLE_TEXTS)
    with suppress(ModelError):  # a function may take pairs only
        classify(SAMPLE_TEXTS)
        model(SAMPLE_TEXTS)

    async def answered(work: Model, texts: Texts) -> list[Any]:
        inputs = _inputs(texts)
        try:
            return await batcher(work, inputs, sum(_PER_TEXT + len("".join(item)) for item in inputs))
        except Overloaded:
            raise HTTPException(503, "The service is overloaded. Try again shortly.", {"Retry-After": "1"}) from None
        except Exception as error:  # its message may quote the text
            logging.getLogger("uvicorn.error").error("The model raised %s.", type(error.__cause__ or error).__name__)
            raise HTTPException(500, "The model failed on this request.") from None

    @app.post("/", response_model=list[list[Score]])
    async def classification(texts: Texts) -> Response:
        """For each text, the classes from the likeliest down."""
        answers, top = await answered(classify, texts), texts.parameters.top_k if texts.parameters else None
        for answer in answers:
            counted.labels(str(answer[0].get("flagged", False)).lower()).inc()
        return JSONResponse([answer[:top] for answer in answers])

    @app.post("/detect", response_model=list[Detection])
    async def detection(texts: Texts) -> Response:
        """For each text, whether it looks tampered with, and where."""
        return JSONResponse(await answered(find, texts))

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/metrics")
    async def metrics() -> Response:
        """In Prometheus's format."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.exception_handler(HTTPException)
    async def refusal(request: Request, error: HTTPException) -> Response:
        status = 422 if error.status_code == 400 else error.status_code  # FastAPI's answer to bytes that are no text
        return JSONResponse({"error": error.detail}, status, error.headers)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        remedy = 'Send JSON such as {"inputs": ["a text"]}, as Content-Type: application/json.'
        return JSONResponse({"error": f"{'.'.join(map(str, first['loc'][:3]))}: {first['msg']}. {remedy}"}, 422)

    return app
