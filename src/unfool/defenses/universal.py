"""The universal defense (Wang et al., section IV-C): randomize the texts that the detector flags."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from random import Random

import numpy as np

from unfool.defenses.detector import Detector
from unfool.edits.synonyms import substitute_at_random
from unfool.models.classifier import Classifier, Defense, Drafts, DraftScorer
from unfool.text.spans import Input, Text
from unfool.text.spelling import Speller

SUBSTITUTED_SHARE = 0.25


def _with_repair(classifier: Classifier, repair: Callable[[Input], Input]) -> Classifier:
    def repaired(draft: DraftScorer, pairs: Sequence[tuple[Input, Input]]) -> np.ndarray:
        bases = {base: repair(base) for base in dict(pairs)}
        return draft([(bases[base], repair(edited)) for base, edited in pairs])

    return replace(
        classifier,
        exact=lambda inputs: classifier.exact(list(map(repair, inputs))),
        fast=lambda inputs: classifier.fast(list(map(repair, inputs))),
        drafts=classifier.drafts and Drafts(*(partial(repaired, draft) for draft in classifier.drafts)),
        gradients=None,
        network=None,
    )


def universal(
    classifier: Classifier, detector: Detector, speller: Speller, threshold: float, share: float
) -> Classifier:
    rng = Random()  # from the system's entropy: an attacker must not be able to foresee the draws

    def repair(item: Input) -> Input:
        return speller.repair(Text.of(item)).input

    def score(inputs: Sequence[Input], fast: bool) -> np.ndarray:
        """Every input gets a draw of its own; the steps that hold no chance run once per distinct text."""
        distinct = list(dict.fromkeys(inputs))
        degrees = zip(distinct, detector(distinct, fast), strict=True)
        flagged = {item: Text.of(repair(item)) for item, degree in degrees if degree >= threshold}
        drawn = [substitute_at_random(flagged[item], share, rng).input if item in flagged else item for item in inputs]
        rows = {item: row for row, item in enumerate(dict.fromkeys(drawn))}
        return (classifier.fast if fast else classifier.exact)(list(rows))[[rows[item] for item in drawn]]

    return replace(
        classifier,
        fingerprint=f"{classifier.fingerprint}-{detector.classifier.fingerprint}-{threshold}-{share}",
        exact=partial(score, fast=False),
        fast=partial(score, fast=True),
        drafts=None,
        gradients=None,
        network=None,
        randomized=True,
        defense=Defense("universal", classifier, _with_repair(classifier, repair), detector, threshold, 2, rng.seed),
    )
