"""A model's answers on rows that nobody attacked."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from unfool.data.rows import Row
from unfool.evaluation.scoring import figures_of
from unfool.models.classifier import Classifier
from unfool.models.scheduler import Model
from unfool.progress import track

_CHUNK, _DRAWS = 512, 4


def predictions(model: Classifier, rows: Sequence[Row]) -> Iterator[dict[str, Any]]:
    return in_chunks(partial(_predict, model), rows, "predicting")


def _predict(model: Classifier, rows: Sequence[Row]) -> Iterator[dict[str, Any]]:
    inputs = [row.input for row in rows]
    degrees = model.defense.anomaly(inputs).tolist() if model.defense else []
    for index, (row, scores) in enumerate(zip(rows, model(inputs), strict=True)):
        label = int(scores.argmax())
        text = (
            {"text": row.input} if isinstance(row.input, str) else {"premise": row.input[0], "hypothesis": row.input[1]}
        )
        answer = {
            "id": row.id,
            **text,
            "label": label,
            "label_name": model.labels[label],
            "scores": scores.tolist(),
        }
        if model.defense:
            answer |= {"anomaly": degrees[index], "flagged": degrees[index] >= model.defense.threshold}
        yield answer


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
