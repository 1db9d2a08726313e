"""A model's answers on rows that nobody attacked."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from unfool.data.rows import Row
from unfool.evaluation.scoring import figures_of
from unfool.models.scheduler import Model
from unfool.models.victims.classifier import Classifier
from unfool.progress import track

_CHUNK, _DRAWS = 512, 4


def predictions(model: Classifier, rows: Sequence[Row]) -> Iterator[dict[str, Any]]:
    return in_chunks(partial(_predict, model), rows, "predicting")


def _predict(model: Classifier, rows: Sequence[Row]) -> Iterator[dict[str, Any]]:
    inputs = [row.input for row in rows]
    flags = model.defense.flags(inputs) if model.defense else [{}] * len(inputs)
    for row, scores, flag in zip(rows, model(inputs), flags, strict=True):
        label, item = int(scores.argmax()), row.input
        text = {"text": item} if isinstance(item, str) else {"premise": item[0], "hypothesis": item[1]}
        answer = {"label": label, "label_name": model.labels[label], "scores": scores.tolist()}
        yield {"id": row.id, **text, **answer, **flag}


def in_chunks(model: Model, inputs: Sequence[Any], title: str) -> Iterator[Any]:
    """The model's answers, with progress shown."""
    chunks = (model(inputs[start : start + _CHUNK]) for start in range(0, len(inputs), _CHUNK))
    return track(chain.from_iterable(chunks), title, len(inputs))


def shares_right(model: Classifier, rows: Sequence[Row], seed: int = 0) -> np.ndarray:
    """For each row, 1 if the model gets it right; for a randomized model, the share of draws that do."""
    if model.defense:
        model.defense.reseed(seed)
    draws = _DRAWS if model.randomized else 1
    answers = in_chunks(model.exact, [row.input for row in rows for _ in range(draws)], "predicting")
    chosen = np.array([scores.argmax() for scores in answers]).reshape(len(rows), draws)
    return np.asarray((chosen == np.array([row.label for row in rows])[:, None]).mean(1))


def clean_accuracy(model: Classifier, rows: Sequence[Row]) -> dict[str, Any]:
    return figures_of({"accuracy": shares_right(model, rows)})
