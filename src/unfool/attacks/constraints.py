"""Limits on an attack. Each compares a text with its original, never with an earlier step."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, Levenshtein
from scipy.special import expit, logit

from unfool.models.helpers.similarity import ROUNDING, SentenceEncoder
from unfool.models.scheduler import Model, Steps, ask
from unfool.models.victims.classifier import Anomaly
from unfool.text.lexicon import lexicon
from unfool.text.spans import Text, find_words
from unfool.text.vocabulary import count_negations, normal_form

_ANOMALY_ROUNDING = 1.0  # of log-odds; over twice the most that int8 was seen to move the general detector's

Check = Callable[[Sequence[Text]], Steps[list[bool]]]


class Rule(NamedTuple):
    name: str
    admits: Callable[[Text], bool]


class ModelRule(NamedTuple):
    """A constraint that needs a model. `start` makes the check for one example."""

    name: str
    start: Callable[[], Check]


Constraint = Rule | ModelRule


def max_share_changed(share: float) -> Rule:
    return Rule(f"at most {share:.0%} of words changed", lambda text: text.change_rate <= share + 1e-9)


def max_distance(edits: int) -> Rule:
    def admits(text: Text) -> bool:
        return Levenshtein.distance(text.original, text.string, score_cutoff=edits) <= edits

    return Rule(f"Levenshtein distance at most {edits}", admits)


def max_words_added(count: int) -> Rule:
    return Rule(f"at most {count} words added", lambda text: sum(len(n.split()) for _, n in text.edits) <= count)


@lru_cache(maxsize=50_000)
def _reverses(old: str, new: str) -> bool:
    if count_negations(old) and len(new) > 2 and OSA.distance(old, new) == 1 and not lexicon().knows(new):
        return False  # "nveer" still reads as "never"
    before, after = ({normal_form(word.text) for word in find_words(side)} for side in (old, new))
    return count_negations(old) != count_negations(new) or any(
        lexicon().opposed(gone, added) for gone in before - after for added in after - before
    )


NO_REVERSAL = Rule(
    "no antonym swapped in, no negation added or dropped",
    lambda text: not any(_reverses(span.text, new) for span, new in text.edits),
)


def min_similarity(encoder: SentenceEncoder, cosine: float) -> ModelRule:
    """Checked in reduced precision, and again in full where that could change the answer."""

    def start() -> Check:
        original: list[np.ndarray] = []

        def check(texts: Sequence[Text]) -> Steps[list[bool]]:
            original.extend((yield from ask(encoder, [] if original else [texts[0].original])))
            cosines = np.array((yield from ask(encoder.fast, [text.string for text in texts]))) @ original[0]
            if len(close := np.flatnonzero(abs(cosines - cosine) < ROUNDING)):
                cosines[close] = (
                    np.array((yield from ask(encoder, [texts[at].string for at in close.tolist()]))) @ original[0]
                )
            return list(map(bool, cosines > cosine))

        return check

    return ModelRule(f"similarity at least {cosine}", start)


def max_added_surprise(language_model: Model, nats: float) -> ModelRule:
    def check(texts: Sequence[Text]) -> Steps[list[bool]]:
        old, *new = yield from ask(language_model, [texts[0].original, *(text.string for text in texts)])
        return [bool(surprise - old[0] <= nats) for surprise, _ in new]

    return ModelRule(f"GPT-2 log-likelihood falls by at most {nats:g}", lambda: check)


def max_anomaly(detector: Anomaly, threshold: float) -> ModelRule:
    """The anomaly constraint of Wang et al., section IV-A4. Like similarity, it is checked again where it is close."""
    fast = partial(detector, fast=True)
    low, high = expit(logit(threshold) + np.array([-_ANOMALY_ROUNDING, _ANOMALY_ROUNDING]))

    def check(texts: Sequence[Text]) -> Steps[list[bool]]:
        degrees = np.array((yield from ask(fast, [text.input for text in texts])))
        close = np.flatnonzero((low <= degrees) & (degrees <= high)).tolist()
        degrees[close] = yield from ask(detector, [texts[at].input for at in close])
        return list(map(bool, degrees < threshold))

    return ModelRule(f"Degree of Anomaly under {threshold:g}", lambda: check)


@lru_cache(maxsize=50_000)
def _same_sense(old: str, new: str) -> bool:
    words = lexicon()
    if len(old.split()) != 1:  # a paraphrase or an addition: it keeps the charged words
        charges = (sorted(filter(None, (words.polarity_of(w.text) for w in find_words(s)))) for s in (old, new))
        return next(charges) == next(charges)
    old, new = normal_form(old), normal_form(new)
    listed = new in words.synonyms_of(old, "nvar", loose=True)
    close = new in words.nearest_to(old) or old in words.nearest_to(new)
    return listed and close and words.polarity_of(old) == words.polarity_of(new)


def strict(encoder: SentenceEncoder, language_model: Model) -> tuple[Constraint, ...]:
    """Only fluent edits that preserve the meaning."""
    synonyms_only = Rule(
        "each new word a synonym by both WordNet and embeddings, with the same charge",
        lambda text: all(_same_sense(span.text, new) for span, new in text.edits),
    )
    return NO_REVERSAL, synonyms_only, min_similarity(encoder, 0.85), max_added_surprise(language_model, 8)
