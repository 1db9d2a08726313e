"""One data set's figures for `unfool evaluate`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from unfool.evaluation.statistics import paired_difference, rate

Scores = dict[str, np.ndarray]
"""Each measure's value for each row."""


def figures_of(scores: Scores, against: Scores | None = None) -> dict[str, Any]:
    figures: dict[str, Any] = {"examples": len(next(iter(scores.values())))}
    for name, values in scores.items():
        figures |= rate(name, values.tolist())
    if against:
        figures["against"] = figures_of(against)
        figures["difference"] = {name: paired_difference(values, against[name]) for name, values in scores.items()}
    return figures


def by_category(categories: Sequence[object], scores: Scores, against: Scores | None = None) -> dict[str, Any]:
    names = np.array(["" if category is None else str(category).strip() for category in categories])

    def part(whole: Scores, name: str) -> Scores:
        return {measure: values[names == name] for measure, values in whole.items()}

    return {
        name: figures_of(part(scores, name), against and part(against, name))
        for name in sorted(set(names.tolist()) - {""})
    }
