"""Our own defense: repair every text, and vote on those that look tampered with or leave the classifier unsure."""

from collections.abc import Sequence
from math import log

import numpy as np

from unfool.defenses.detector import Scan
from unfool.defenses.parts import Parts
from unfool.defenses.reader import STEPS, Reader
from unfool.edits.origins import Guesses, draws
from unfool.models.classifier import Classifier, log_probabilities
from unfool.models.scheduler import Remembering, each_once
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

    def ballots(text: Text, scan: Scan, doubts: Guesses) -> list[Input]:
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
        return [one.input for one in draws(text, read.origins.suspected(text, suspicions) | doubts, votes, parts.rng)]

    def score(inputs: Sequence[Input], fast: bool) -> np.ndarray:
        repaired = each_once(lambda items: list(map(read, items)), inputs)
        scores = classify(repaired, fast)
        if voting:
            texts, scans = list(map(Text.of, repaired)), parts.detector.scan(repaired, fast)
            doubts = list(map(read.origins.doubts, map(editable_field, inputs), texts))
            flagged = np.array([scan.anomaly for scan in scans]) >= parts.detector.tuning.threshold
            unsure = (margins(scores) < settled.unsure_below) | list(map(bool, doubts))
            if len(called := np.flatnonzero(flagged | unsure)):
                drawn = classify([one for at in called for one in ballots(texts[at], scans[at], doubts[at])], fast)
                scores[called] = log_probabilities(drawn.reshape(len(called), votes, -1).mean(1))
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
