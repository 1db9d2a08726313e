"""A model's clean accuracy, robustness and cost, as `harden` shows them before and after."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from unfool.data.rows import Row, sample
from unfool.evaluation.attacker import attack_each
from unfool.evaluation.defense_cost import seconds_per_text
from unfool.evaluation.settings import Settings
from unfool.evaluation.statistics import rate
from unfool.hardening.options import Hardening
from unfool.models.victims.classifier import Classifier

_ATTACKED_ROWS, _BUDGET = 30, 200


def checkup(model: Classifier, rows: Sequence[Row], right: np.ndarray, options: Hardening) -> dict[str, Any]:
    """`right` says how often the model gets each row right."""
    labels = np.array([row.label for row in rows])
    figures = {
        "examples": len(rows),
        **rate("accuracy", right.tolist()),
        "classes": {name: rate("recall", right[labels == at].tolist()) for at, name in enumerate(model.labels)},
        "seconds_per_text": seconds_per_text(model, [row.input for row in rows]),
    }
    usual = _ATTACKED_ROWS if options.defense == "guard" else 0
    if not (attacked := sample(rows, usual if options.check_rows is None else options.check_rows, options.seed)):
        return figures
    name, settings = "swift" if model.has_scores else "labelonly", Settings(seed=options.seed, budget=_BUDGET)
    records = attack_each(model, attacked, name, settings)
    figures |= {"attack": name, "attacked": len(attacked), "budget": _BUDGET}
    return figures | rate("accuracy_under_attack", [record["accuracy"] for record in records])
