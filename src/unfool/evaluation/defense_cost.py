"""What a defense costs on clean texts."""

import time
from collections.abc import Sequence
from typing import Any

from unfool.data.rows import sample
from unfool.evaluation.statistics import rate
from unfool.models.classifier import Classifier, Defense
from unfool.text.spans import Input

_TIMED_TEXTS = 100


def clean_costs(victim: Classifier, defense: Defense, inputs: Sequence[Input]) -> dict[str, Any]:
    timed = sample(inputs, _TIMED_TEXTS, seed=0)

    def seconds_per_text(model: Classifier) -> float:
        model(timed[:1])
        start = time.perf_counter()
        model(timed)
        return (time.perf_counter() - start) / len(timed)

    return {
        "name": defense.name,
        **rate("clean_flagged", (defense.anomaly(inputs) >= defense.threshold).tolist()),
        "forward_passes": defense.forward_passes,
        "seconds_per_text": seconds_per_text(victim),
        "undefended_seconds_per_text": seconds_per_text(defense.undefended),
    }
