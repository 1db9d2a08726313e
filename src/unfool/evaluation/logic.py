"""The five rules that any entailment model should keep (Minervini and Riedel 2018; Li et al., Table 1)."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from unfool.data.labels import label_key
from unfool.data.rows import Row
from unfool.errors import UnfoolError
from unfool.evaluation.attacker import attack_each
from unfool.evaluation.predictions import in_chunks
from unfool.evaluation.settings import Settings
from unfool.evaluation.statistics import rate
from unfool.models.scheduler import each_once
from unfool.models.victims.classifier import Classifier, Scorer, log_probabilities
from unfool.text.spans import Text
from unfool.text.tagging import part_of_speech
from unfool.text.vocabulary import PREPOSITIONS

_RELATIONS = ("entail", "neutral", "contradict")
_EXAMPLES = 20


class Claim(NamedTuple):
    """That the model finds this relation between two of the sentences A, B and C, or that it does not."""

    relation: str
    pair: str
    holds: bool = True


# Each rule, with the claims that together break it. A is the premise, B the hypothesis, and C a shorter B.
RULES = {
    "B entails itself": [Claim("entail", "BB", False)],
    "If A contradicts B, B contradicts A": [Claim("contradict", "AB"), Claim("contradict", "BA", False)],
    "If A entails B, B does not contradict A": [Claim("entail", "AB"), Claim("contradict", "BA")],
    "If A is neutral to B, B does not contradict A": [Claim("neutral", "AB"), Claim("contradict", "BA")],
    "If A entails B and B entails C, A entails C": [
        Claim("entail", "AB"),
        Claim("entail", "BC"),
        Claim("entail", "AC", False),
    ],
}


def _shortened(sentence: str) -> str:
    """Without its last phrase or else an adjective, so that it often follows from the whole."""
    text = Text.of(sentence)
    if phrases := [word for word in text.words[3:] if word.text in PREPOSITIONS]:
        return sentence[: phrases[-1].start].rstrip(" ,") + "."
    adjectives = [word for word in text.words[:-1] if part_of_speech(text, word) == "a"]
    return sentence[: adjectives[0].start] + sentence[adjectives[0].end :].lstrip() if adjectives else sentence


def _sentences(pair: Any) -> dict[str, str]:
    return {"A": pair[0], "B": pair[1], "C": _shortened(pair[1])}


def _classes(model: Classifier) -> dict[str, int]:
    keys = [label_key(name) for name in model.labels]
    found = {relation: at for relation in _RELATIONS for at, key in enumerate(keys) if key.startswith(relation)}
    if len(found) != len(_RELATIONS) or len(keys) != len(_RELATIONS):
        raise UnfoolError(
            f"The model's classes are {', '.join(model.labels)}. The rules need entailment, neutral and contradiction: "
            "name them in the model's order, as in --labels entailment,neutral,contradiction."
        )
    return found


def _leads(score: Scorer, classes: dict[str, int], claims: list[Claim], pairs: Sequence[Any]) -> np.ndarray:
    """For each pair and claim, a margin that is positive if the claim is true."""
    asked = [(one[claim.pair[0]], one[claim.pair[1]]) for one in map(_sentences, pairs) for claim in claims]
    scores, leads = np.array(each_once(score, asked)).reshape(len(pairs), len(claims), -1), []
    for at, claim in enumerate(claims):
        lead = scores[:, at, classes[claim.relation]] - np.delete(scores[:, at], classes[claim.relation], 1).max(1)
        leads.append(lead if claim.holds else -lead)
    return np.array(leads).T


def check_rule(
    model: Classifier, rule: str, rows: Sequence[Row], attack: str | None, settings: Settings
) -> dict[str, Any]:
    """How often the pairs break the rule as they stand, and once the attack has edited their hypotheses."""
    classes, claims, pairs = _classes(model), RULES[rule], [row.input for row in rows]
    true = np.array(list(in_chunks(lambda some: _leads(model.exact, classes, claims, some), pairs, "checking"))) > 0
    breaks = [bool(row.all()) for row in true]
    broken = list(map(_sentences, compress(pairs, breaks)))
    figures = {"rule": rule, "examples": len(rows), "applies": sum(bool(row[:-1].all()) for row in true)}
    figures |= rate("broken", breaks) | {"cases": broken[:_EXAMPLES]}
    if attack is None:
        return figures

    def breach(score: Scorer) -> Scorer:
        return lambda some: log_probabilities(_leads(score, classes, claims, some).min(1, keepdims=True))

    judge = replace(model, labels=("kept", "broken"), exact=breach(model.exact), fast=breach(model.fast))
    judge, keeping = replace(judge, drafts=None, gradients=None, defense=None), [row._replace(label=0) for row in rows]
    records = attack_each(judge, keeping, attack, settings)
    edited = [
        _sentences((r["premise"], r["adversarial"])) | {"was": r["original"]} for r in records if r["adversarial"]
    ]
    figures |= rate("broken_after_edits", [record["outcome"] in ("broken", "misclassified") for record in records])
    return figures | {"edited_cases": edited[:_EXAMPLES], "errors": sum(r["outcome"] == "error" for r in records)}
