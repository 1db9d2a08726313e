"""What a defense costs on clean texts."""

import time
from collections.abc import Sequence
from typing import Any

from unfool.data.rows import Row, sample
from unfool.evaluation.statistics import rate
from unfool.models.engine.samples import SAMPLE_TEXTS
from unfool.models.victims.classifier import Classifier, Defense
from unfool.text.spans import Input

_TIMED_TEXTS, _CERTIFIED_ROWS = 100, 500


def seconds_per_text(model: Classifier, inputs: Sequence[Input]) -> float:
    timed = sample(inputs, _TIMED_TEXTS, seed=0)
    model(SAMPLE_TEXTS[:1])
    start = time.perf_counter()
    model(timed)
    return (time.perf_counter() - start) / len(timed)


def clean_costs(victim: Classifier, defense: Defense, rows: Sequence[Row]) -> dict[str, Any]:
    inputs = [row.input for row in rows]
    costs = {
        "name": defense.name,
        "forward_passes": defense.forward_passes,
        "seconds_per_text": seconds_per_text(victim, inputs),
        "undefended_seconds_per_text": seconds_per_text(defense.undefended, inputs),
        **rate("clean_flagged", [flag["flagged"] for flag in defense.flags(inputs)]),
    }
    if defense.certify:
        certified = sample(rows, _CERTIFIED_ROWS, seed=0)
        costs |= rate("certified_accuracy", defense.certify([r.input for r in certified], [r.label for r in certified]))
    return costs
