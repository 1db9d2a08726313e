"""Asking a victim whose answers may be random."""

from collections.abc import Sequence

import numpy as np

from unfool.errors import ModelError
from unfool.models.scheduler import Steps, ask
from unfool.models.victims.classifier import Classifier
from unfool.text.spans import Input

_WATCHED_CALLS = 64
_NOISE = 1e-4  # a smaller change of probability is rounding


def draw(victim: Classifier, items: Sequence[Input], count: int, fast: bool = False) -> Steps[np.ndarray]:
    """Fresh log-probabilities, shaped (items, count, classes)."""
    model = victim.fast if fast else victim.exact
    # Our own defenses draw for each text. A stranger's function may draw once for a whole call.
    calls, copies = (1, count) if victim.defense else (count, 1)
    answers = []
    for _ in range(calls):
        answers += yield from ask(model, list(items) * copies, fresh=True)
    return np.array(answers).reshape(count, len(items), len(victim.labels)).swapaxes(0, 1)


def answers_vary(victim: Classifier, inputs: Sequence[Input]) -> bool:
    """Whether repeating a call ever changes its answer."""
    first: dict[Input, np.ndarray] = {}
    for call in range(_WATCHED_CALLS + len(inputs)):
        item = inputs[call % len(inputs)]
        try:
            answer = np.exp(victim.exact([item]))
        except ModelError:
            continue
        if np.abs(answer - first.setdefault(item, answer)).max() > _NOISE:
            return True
    return False
