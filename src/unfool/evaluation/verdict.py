"""Judging texts on the victim itself, apart from the search that found them."""

from collections.abc import Sequence
from math import comb
from typing import NamedTuple

import numpy as np

from unfool.attacks.goal import Goal
from unfool.models.scheduler import Steps, ask
from unfool.models.victims.classifier import Classifier
from unfool.models.victims.draws import draw
from unfool.text.spans import Text

CHOOSING_DRAWS, SCORING_DRAWS = 6, 20
RESUBMISSIONS = 10
_BEYOND_ROUNDING = 3.0  # a lead in log-probability that reduced precision cannot have made


class Verdict(NamedTuple):
    text: Text
    scores: np.ndarray  # log-probabilities, a row per draw
    accuracy: float  # the share of draws that the attacker did not win
    strength: float = 0.0  # the share that it won when the text was chosen
    right_or_flagged: float = 1.0

    @property
    def broken(self) -> bool:
        return self.accuracy < 0.5

    @property
    def lost_on_resubmission(self) -> float:
        """The chance that at least one of ten submissions wins."""
        draws = len(self.scores)
        if draws < RESUBMISSIONS:
            return 1 - self.accuracy
        return 1 - comb(round(self.accuracy * draws), RESUBMISSIONS) / comb(draws, RESUBMISSIONS)


def score(text: Text, victim: Classifier, goal: Goal, draws: int) -> Steps[Verdict]:
    if victim.randomized:
        (scores,) = yield from draw(victim, [text.input], draws)
    else:
        scores = np.array((yield from ask(victim.exact, [text.input])))
    return Verdict(text, scores, float((goal.margins(scores) >= 0).mean()))


def clean_scores(text: Text, victim: Classifier, goal: Goal, draws: int) -> Steps[np.ndarray]:
    """A local network's fast copy settles the rows that it clearly gets right; all others go to the victim itself."""
    if victim.network:
        scores = np.array((yield from ask(victim.fast, [text.input])))
        if Goal(goal.label, threshold=goal.threshold).margins(scores)[0] > _BEYOND_ROUNDING:
            return scores
    return (yield from score(text, victim, goal, draws)).scores


def strongest(texts: Sequence[Text], victim: Classifier, goal: Goal) -> Steps[Verdict]:
    """Choose the strongest text on one set of draws, and score it on another."""
    inputs = [text.input for text in texts]
    drawn = yield from draw(victim, inputs, CHOOSING_DRAWS if victim.randomized else 1)
    margins = np.array([goal.margins(scores) for scores in drawn])
    won = (margins < 0).mean(1)
    order = np.lexsort((margins.mean(1), -won)).tolist()
    verdict = yield from score(texts[order[0]], victim, goal, SCORING_DRAWS)
    unflagged = order
    if victim.defense:
        degrees = yield from ask(victim.defense.anomaly, inputs)
        unflagged = [index for index in order if degrees[index] < victim.defense.threshold]
    if unflagged[:1] == order[:1]:
        safe = verdict.accuracy
    else:
        safe = (yield from score(texts[unflagged[0]], victim, goal, SCORING_DRAWS)).accuracy if unflagged else 1.0
    return verdict._replace(strength=float(won[order[0]]), right_or_flagged=safe)
