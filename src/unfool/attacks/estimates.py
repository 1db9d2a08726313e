"""Guesses at what an edit will do, which spare `swift` the queries of ranking by trial."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from random import Random

import numpy as np

from unfool.attacks.probe import Probe
from unfool.errors import ModelError
from unfool.models.engine.gradients import Question, WordGradients, per_word
from unfool.models.scheduler import Steps
from unfool.models.victims.classifier import Classifier
from unfool.text.lexicon import lexicon
from unfool.text.spans import Input, Span, Text, as_input, editable_field, find_words, premise_of
from unfool.text.vocabulary import is_content_word, normal_form

_WARM_UP_PER_ROW, _MAX_WARM_UP = 4, 4000  # queries
_ROWS_FOR_DIRECTIONS, _OPENING = 24, 200  # so many characters of each
# A confident network is flat at the text itself. Part of the way to masked tokens, its slope shows what it leans on.
_FADE = 0.4
_OWN_SLOPE = 0.5  # its weight beside the usual direction, while the network is still sure

Gains = Callable[[Span, list[str]], np.ndarray]
"""By how much each replacement for a word should lower the margin."""
Guesses = tuple[dict[Span, float], Gains]
"""Each word's importance, and the gains of its replacements."""


def first_gradient(text: Text, probe: Probe, usual: np.ndarray) -> Steps[Guesses]:
    """Replacements go mostly by the `usual` direction."""
    answer = yield from probe.slopes(text, _FADE)
    losses, slopes = (per_word(text, answer.starts, values) for values in (answer.losses, answer.slopes))
    gains = _gains_along(lambda word: usual + _OWN_SLOPE * _unit(slopes[word]), text, probe, damping=1)
    return {word: float(loss) for word, loss in losses.items()}, gains


def gains_by_gradient(text: Text, probe: Probe, usual: np.ndarray) -> Steps[Gains]:
    """Going by the slope at each word, and as much by the `usual` direction."""
    answer = yield from probe.slopes(text)
    slopes = per_word(text, answer.starts, answer.slopes)
    return _gains_along(lambda word: slopes[word] + np.linalg.norm(slopes[word]) * usual, text, probe, damping=0.5)


def _gains_along(slope_at: Callable[[Span], np.ndarray], text: Text, probe: Probe, damping: float) -> Gains:
    assert probe.victim.gradients
    heights = probe.victim.gradients.heights

    def gains(word: Span, replacements: list[str]) -> np.ndarray:
        slope = slope_at(word)
        return np.asarray(heights([text.at(word)], slope, damping) - heights(replacements, slope, damping))

    return gains


class Directions:
    """The way that each class lies among a local network's embeddings, as the mean of its slopes on a few rows.

    A sure network's slope at one word is mostly noise, so this picks better replacements, and costs a row nothing.
    """

    def __init__(self, gradients: WordGradients, classes: int, inputs: Sequence[Input], seed: int) -> None:
        gradients.load()
        self._gradients, self._classes, self._inputs, self._seed = gradients, classes, inputs, seed
        self._toward: dict[int, np.ndarray] = {}
        self.queries_per_row = 0

    def warm_up(self) -> None:
        rng, classes = Random(self._seed), self._classes
        rows = rng.sample(sorted(self._inputs), min(len(self._inputs), _ROWS_FOR_DIRECTIONS))
        openings = [as_input(editable_field(row)[:_OPENING], premise_of(row)) for row in rows]
        questions = [
            Question(openings[turn % len(rows)], turn % classes, (turn + rng.randrange(1, classes)) % classes, _FADE)
            for turn in range(max(len(rows), classes))
        ]
        self.queries_per_row = -(-len(questions) // len(self._inputs))
        for question, answer in zip(questions, self._gradients(questions), strict=True):
            slope = _unit(answer.slopes.sum(0))
            self._toward[question.label] = self._toward.get(question.label, 0) + slope
            self._toward[question.rival] = self._toward.get(question.rival, 0) - slope

    def usual(self, probe: Probe) -> np.ndarray:
        """The direction in which this example's margin grows."""
        held, rival = probe.contest
        return _unit(self._toward[held] - self._toward[rival])

    def estimate(self, probe: Probe) -> Guesses:
        """For a budget that allows no gradient."""
        heights = partial(self._gradients.heights, slope=self.usual(probe), damping=1)
        importance = dict(zip(probe.words, heights([word.text for word in probe.words]).tolist(), strict=True))
        return importance, lambda word, replacements: importance[word] - heights(replacements)


def _unit(vector: np.ndarray) -> np.ndarray:
    return np.asarray(vector / max(np.linalg.norm(vector), 1e-30))


class WordStatistics:
    """How a victim that has no gradients scores common words on their own. It is measured once and then frozen.

    The words depend on which rows there are, not on their order.
    """

    def __init__(self, victim: Classifier, inputs: Sequence[Input], seed: int, budget: int | None) -> None:
        self._victim, self._inputs, self._seed = victim, inputs, seed
        self._allowance = min(_WARM_UP_PER_ROW, budget // 4) if budget else _WARM_UP_PER_ROW
        self._leanings: dict[str, np.ndarray] = {}
        self._of_charge = np.zeros(len(victim.labels))
        self.queries_per_row = 0

    def warm_up(self) -> None:
        words = (word.text for item in self._inputs for word in find_words(editable_field(item)))
        counts = Counter(map(normal_form, filter(is_content_word, words)))
        shuffled = Random(self._seed).sample(sorted(counts), len(counts))
        asked = sorted(shuffled, key=lambda word: -counts[word] - abs(lexicon().polarity_of(word)))
        asked = asked[: min(_MAX_WARM_UP, self._allowance * len(self._inputs))]
        premise = premise_of(min(self._inputs))
        if not asked:
            return
        self.queries_per_row = -(-len(asked) // len(self._inputs))
        with suppress(ModelError):  # a victim that refuses lone words is searched without statistics
            scores = self._victim.fast([as_input(word, premise) for word in asked]).clip(min=-20)
            scores -= np.median(scores, axis=0)
            self._leanings = dict(zip(asked, scores, strict=True))
            charges = np.array([lexicon().polarity_of(word) for word in asked])
            self._of_charge = charges @ scores / max(1, np.abs(charges).sum())

    def estimate(self, probe: Probe) -> Guesses:
        held, rival = probe.contest

        def support(word: str) -> float:
            leaning = self._leanings.get(normal_form(word), lexicon().polarity_of(word) * self._of_charge)
            return float(leaning[held] - leaning[rival])

        def gains(word: Span, replacements: list[str]) -> np.ndarray:
            return support(word.text) - np.array([support(new) for new in replacements])

        return {word: support(word.text) for word in probe.words}, gains


Estimates = Directions | WordStatistics


class Estimators:
    """A defense hides the gradients, but the strategies that attack the classifier behind it still have them."""

    def __init__(self, victim: Classifier, inputs: Sequence[Input], seed: int, budget: int | None) -> None:
        gradients = (victim.defense.undefended if victim.defense else victim).gradients
        self._directions = Directions(gradients, len(victim.labels), inputs, seed) if gradients else None
        self._statistics, self._blind = WordStatistics(victim, inputs, seed, budget), not victim.gradients

    def warm_up(self) -> None:
        if self._directions:
            self._directions.warm_up()
        if self._blind:
            self._statistics.warm_up()

    def against(self, opponent: Classifier) -> Estimates:
        return self._directions if self._directions and opponent.gradients else self._statistics
