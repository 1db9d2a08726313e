"""Our own defense: repair every text, and vote on those that look tampered with or leave the classifier unsure."""

from collections.abc import Sequence
from functools import partial
from math import log

import numpy as np

from unfool.defenses.detector import Scan
from unfool.defenses.parts import Parts
from unfool.defenses.reader import STEPS, Reader
from unfool.edits.origins import Guesses, draws
from unfool.models.scheduler import Remembering, each_once
from unfool.models.victims.classifier import Classifier, log_probabilities
from unfool.text.spans import Input, Text, editable_field
from unfool.text.verbatim import free_words
from unfool.text.vocabulary import is_content_word, normal_form

PARTS = (*STEPS, "training", "voting", "rounding")
UNSURE_SHARE = 0.2
"""Of clean texts, whose margin is small enough to call a vote."""

_CHANCES = (0.001, 0.99)  # that a word was tampered with, as far as the detector is believed
_USUAL_SUSPICION = -3.0  # log-odds
_SCORE_STEP = 0.1


def guard(parts: Parts) -> Classifier:
    settled, votes = parts.guarding, parts.design.votes
    read, voting = Reader(parts.speller, settled.without), "voting" not in settled.without
    # Many edits are repaired into the same text, and many draws come out alike.
    scorers = {False: Remembering(parts.classifier.exact), True: Remembering(parts.classifier.fast)}

    def classify(inputs: Sequence[Input], fast: bool) -> np.ndarray:
        return np.array(scorers[fast](inputs))

    def suspected(text: Text, scan: Scan) -> Guesses:
        chances = {start: chance for start, _, chance in scan.words}
        open_to_doubt = [
            index
            for index, word in enumerate(text.words)
            if word.start in chances and is_content_word(word.text) and normal_form(word.text) not in settled.allowed
        ]
        suspicions = {
            index: _log_odds(chances[text.words[index].start]) - _USUAL_SUSPICION + settled.boldness
            for index in free_words(text, open_to_doubt)
        }
        return read.origins.suspected(text, suspicions)

    def examine(inputs: Sequence[Input], fast: bool) -> list[tuple[Text, Guesses | None]]:
        """Each input repaired, and the guesses to draw from if it calls a vote."""
        repaired = list(map(read, inputs))
        texts = list(map(Text.of, repaired))
        if not voting:
            return [(text, None) for text in texts]
        scans = parts.detector.scan(repaired, fast)
        doubts = list(map(read.origins.doubts, map(editable_field, inputs), texts))
        called = np.array([scan.anomaly for scan in scans]) >= parts.detector.tuning.threshold
        called |= list(map(bool, doubts))
        if len(others := np.flatnonzero(~called)):
            called[others] = margins(classify([repaired[at] for at in others], fast)) < settled.unsure_below
        return [
            (text, suspected(text, scans[at]) | doubts[at] if called[at] else None) for at, text in enumerate(texts)
        ]

    def score(inputs: Sequence[Input], fast: bool) -> np.ndarray:
        ballots = [
            [text] if guesses is None else draws(text, guesses, votes, parts.rng)
            for text, guesses in each_once(partial(examine, fast=fast), inputs)
        ]
        answers = classify([text.input for texts in ballots for text in texts], fast)
        counts = np.array(list(map(len, ballots)))
        scores = log_probabilities(np.add.reduceat(answers, counts.cumsum() - counts) / counts[:, None])
        return scores if "rounding" in settled.without else _rounded(scores)

    passes = 2 + votes * UNSURE_SHARE if voting else 1
    randomized = voting or bool(parts.classifier.randomized)
    return parts.defended(parts.scoring(score), passes, randomized, inner=parts.with_repair(read, classify))


def margins(scores: np.ndarray) -> np.ndarray:
    """The lead of each row's likeliest class."""
    ordered = np.sort(scores, axis=1)
    return np.asarray(ordered[:, -1] - ordered[:, -2])


def _log_odds(chance: float) -> float:
    chance = min(max(chance, _CHANCES[0]), _CHANCES[1])
    return log(chance / (1 - chance))


def _rounded(scores: np.ndarray) -> np.ndarray:
    """Coarse probabilities give a search no slope to follow. A trace keeps them above 0, and settles ties."""
    winners = np.eye(scores.shape[1])[scores.argmax(1)]
    return log_probabilities(np.log(np.round(np.exp(scores) / _SCORE_STEP) * _SCORE_STEP + 1e-4 * (1 + winners)))
