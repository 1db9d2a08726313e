"""What a run's records say beyond its summary: what the successes cost, and which words they went for."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf

from unfool.evaluation.trial import Record
from unfool.text.vocabulary import is_content_word, normal_form

_MOST_EDITS = 4  # a success with more says little about any one word
Curve = list[tuple[float, float]]
"""Limits in ascending order, each with the accuracy that is left once the attacker may go that far."""


@dataclass
class Breakdown:
    by_queries: dict[str, Curve] = field(default_factory=dict)
    by_share_edited: dict[str, Curve] = field(default_factory=dict)
    words: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """For each class: in how many rows each word's edit was part of a small success."""


def break_down(records: Iterable[Record], is_suite: bool) -> Breakdown:
    """A suite counts as one attacker, who spends its attacks' queries one after another."""
    found, counted = Breakdown(), set[tuple[int, str]]()
    clean: dict[str, dict[int, float]] = defaultdict(dict)
    losses: dict[str, dict[int, tuple[float, float, float]]] = defaultdict(dict)
    spent = Counter[tuple[str, int]]()
    for record in records:
        name, row = "the suite" if is_suite else record["attack"], record["id"]
        clean[name].setdefault(row, 0.0 if record["outcome"] in ("misclassified", "error") else record["clean"])
        spent[name, row] += record["queries"]
        if record["outcome"] != "broken":
            continue
        share = min(1.0, record["measures"].get("perturbation_rate", inf))
        losses[name].setdefault(row, (spent[name, row], share, clean[name][row] - record["accuracy"]))
        for start, end, _ in record["edits"] if len(record["edits"]) <= _MOST_EDITS else ():
            word = normal_form(record["original"][start:end])
            if len(word.split()) == 1 and is_content_word(word) and (row, word) not in counted:
                counted.add((row, word))
                found.words[record["label_name"]][word] += 1
    for name, rows in clean.items():
        for curves, place in ((found.by_queries, 0), (found.by_share_edited, 1)):
            curve = curves[name] = [(0.0, sum(rows.values()) / len(rows))]
            for loss in sorted(losses[name].values(), key=lambda loss: loss[place]):
                curve.append((loss[place], curve[-1][1] - loss[2] / len(rows)))
    return found
