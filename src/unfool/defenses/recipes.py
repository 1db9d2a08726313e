"""The table of defenses. docs/hardening.md says where each departs from its paper."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from unfool.defenses.guard import guard
from unfool.defenses.parts import Design, Parts
from unfool.defenses.randomizers import METHODS, Randomizer, finished
from unfool.defenses.smoothing import Smoothing
from unfool.edits.fills import restore_words
from unfool.models.scheduler import Steps
from unfool.models.victims.classifier import Classifier
from unfool.text.spans import Input, Text

_TAMPERED = 0.5


def universal(parts: Parts) -> Classifier:
    """Wang et al., section IV-C: randomize the texts that the detector flags."""
    randomize = Randomizer(parts.design.method, parts.speller, parts.helpers, suspects=True)

    def score(inputs: Sequence[Input], fast: bool) -> np.ndarray:
        flags = parts.detector(inputs, fast) >= parts.detector.tuning.threshold
        drawn = iter(randomize([item for item, flag in zip(inputs, flags, strict=True) if flag], parts.rng))
        return parts.classify([next(drawn) if flag else item for item, flag in zip(inputs, flags, strict=True)], fast)

    return parts.defended(parts.scoring(score), passes=2, randomized=True, inner=parts.with_spell_check())


def randomize(parts: Parts) -> Classifier:
    """Wang et al., section IV-B: randomize every text."""
    randomizer = Randomizer(parts.design.method, parts.speller, parts.helpers)
    model = parts.scoring(lambda inputs, fast: parts.classify(randomizer(inputs, parts.rng), fast))
    return parts.defended(model, passes=1, randomized=True, inner=parts.with_spell_check())


def advtrain(parts: Parts) -> Classifier:
    """Goodfellow et al. 2015. The whole defense is in the weights."""
    return parts.defended(parts.classifier, passes=1, randomized=False)


def disp(parts: Parts) -> Classifier:
    """Zhou et al. 2019: find the words that were tampered with, and restore them."""
    masked_lm = parts.helpers.fills()

    def restored(item: Input, suspects: list[tuple[int, int]]) -> Steps[Text]:
        text = Text.of(item)
        words = [word for word in text.words if any(start < word.end and word.start < end for start, end in suspects)]
        slips = {word: new for word, new in parts.speller.repair(text).edits if word in words} if words else {}
        return restore_words(text.replace_all(slips), [word for word in words if word not in slips], masked_lm)

    def score(inputs: Sequence[Input], fast: bool) -> np.ndarray:
        found = (
            [word[:2] for word in scan.words if word[2] >= _TAMPERED] for scan in parts.detector.scan(inputs, fast)
        )
        return parts.classify(finished(list(map(restored, inputs, found))), fast)

    return parts.defended(parts.scoring(score), passes=2, randomized=False)


def safer(parts: Parts) -> Classifier:
    """Ye et al. 2020: a vote over draws in which every word gives way to a random one of its kind."""
    smoothing, votes = Smoothing(parts.table), parts.design.votes

    def draws(inputs: Sequence[Input], count: int, fast: bool) -> np.ndarray:
        drawn = [smoothing.draw(text, parts.rng).input for text in map(Text.of, inputs) for _ in range(count)]
        return np.exp(parts.classify(drawn, fast)).reshape(len(inputs), count, -1)

    def score(inputs: Sequence[Input], fast: bool) -> np.ndarray:
        chances = draws(inputs, votes, fast)
        counts = np.eye(chances.shape[2])[chances.argmax(2)].sum(1)
        # Half a vote is shared out by the mean probabilities. It settles ties and nothing else.
        return np.asarray(np.log((counts + chances.mean(1) / 2 + 1e-300) / (votes + 0.5)))

    def certify(inputs: Sequence[Input], labels: Sequence[int]) -> list[bool]:
        return [
            smoothing.certifies(Text.of(item), lambda count: draws([item], count, False)[0].argmax(1) == label)  # noqa: B023
            for item, label in zip(inputs, labels, strict=True)
        ]

    return parts.defended(parts.scoring(score), passes=votes, randomized=True, certify=certify)


class Recipe(NamedTuple):
    build: Callable[[Parts], Classifier]
    randomizes: bool = False  # by the design's method
    reads_detector: bool = False  # to decide; the others only report its flag
    helpers: tuple[str, ...] = ()


DEFENSES = {
    "guard": Recipe(guard, reads_detector=True),
    "universal": Recipe(universal, randomizes=True, reads_detector=True),
    "randomize": Recipe(randomize, randomizes=True),
    "advtrain": Recipe(advtrain),
    "disp": Recipe(disp, reads_detector=True, helpers=("masked_lm",)),
    "safer": Recipe(safer),
}


def helpers_of(design: Design) -> tuple[str, ...]:
    recipe = DEFENSES[design.defense]
    return recipe.helpers + (METHODS[design.method].helpers if recipe.randomizes else ())


def assemble(parts: Parts) -> Classifier:
    return DEFENSES[parts.design.defense].build(parts)
