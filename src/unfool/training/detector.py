"""Training the anomaly detector on clean against attacked text."""

from collections.abc import Sequence
from itertools import cycle, islice
from random import Random

import numpy as np

from unfool.defenses.detector import DEFAULT_THRESHOLD, Detector
from unfool.edits.synonyms import substitute_at_random
from unfool.edits.typos import random_typos
from unfool.models.network import Network
from unfool.text.spans import Input, Text
from unfool.text.vocabulary import is_content_word
from unfool.training.fit import Schedule, fit

FALSE_ALARMS = 0.05
_MAX_RANDOM_PAIRS = 4000
_MIN_STEPS, _MAX_EPOCHS = 100, 10


def _tampered(original: str, rng: Random) -> str:
    """A cheap stand-in for an attack: a few typos, or a few synonyms."""
    text = Text.of(original)
    if rng.random() < 0.6:
        return substitute_at_random(text, rng.uniform(0.1, 0.25), rng).string
    words = [word for word in text.words if is_content_word(word.text) and len(word.text) > 2]
    chosen = rng.sample(words, min(len(words), rng.choice((1, 1, 2, 3))))
    return text.replace_all({word: rng.choice(random_typos(text, word, rng)) for word in chosen}).string


def train_detector(network: Network, attacked: Sequence[tuple[str, str]], clean: Sequence[str], seed: int) -> None:
    """Learn from (original, adversarial) texts, and from random edits of the clean texts.

    Attacks are costly, and on their few originals alone the detector takes any unusual word for an edit.
    """
    rng = Random(seed)
    originals = islice(cycle(rng.sample(clean, len(clean))), min(_MAX_RANDOM_PAIRS, 2 * len(clean)))
    pairs = [*attacked, *attacked, *((original, _tampered(original, rng)) for original in originals)]
    texts = [text for pair in pairs if pair[0] != pair[1] for text in pair]
    epochs = min(_MAX_EPOCHS, max(1, _MIN_STEPS * Schedule.batch_size // len(texts)))
    width = network.model.config.hidden_size
    rate = 2e-4 * 384 / width if width < 512 else 3e-5  # narrow encoders need, and bear, larger steps
    fit(network, texts, [0, 1] * (len(texts) // 2), Schedule(epochs, rate, frozen_share=0.2, seed=seed), "detector")


def calibrated_threshold(detector: Detector, clean: Sequence[Input]) -> float:
    """The paper's 0.5, raised if it would flag too many clean texts that the detector never saw."""
    if len(clean) < 1 / FALSE_ALARMS:
        return DEFAULT_THRESHOLD
    return max(DEFAULT_THRESHOLD, float(np.quantile(detector(clean), 1 - FALSE_ALARMS)))
