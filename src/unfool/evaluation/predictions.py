"""A model's answers on rows that nobody attacked."""

from collections.abc import Iterator, Sequence
from typing import Any

from unfool.data.rows import Row
from unfool.evaluation.statistics import rate
from unfool.models.classifier import Classifier
from unfool.progress import track

_CHUNK = 512


def predictions(model: Classifier, rows: Sequence[Row]) -> Iterator[dict[str, Any]]:
    def answers() -> Iterator[dict[str, Any]]:
        for start in range(0, len(rows), _CHUNK):
            yield from _predict(model, rows[start : start + _CHUNK])

    return track(answers(), "predicting", len(rows))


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


def clean_accuracy(model: Classifier, rows: Sequence[Row]) -> dict[str, Any]:
    right = [answer["label"] == row.label for answer, row in zip(predictions(model, rows), rows, strict=True)]
    return {"examples": len(rows)} | rate("accuracy", right)
