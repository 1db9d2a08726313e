"""Disagreement under randomization as a sign of an attack (Wang et al., section VIII)."""

from collections.abc import Sequence
from random import Random

import numpy as np

from unfool.edits.synonyms import substitute_at_random
from unfool.models.scheduler import each_once
from unfool.models.victims.classifier import Classifier
from unfool.text.spans import Input
from unfool.text.spelling import general_speller

_DRAWS = 8
_WEIGHT, _USUAL_DOUBT, _LEAST_DOUBT = 0.55, -5, 1e-4


def disagreement(inputs: Sequence[Input], victim: Classifier) -> np.ndarray:
    """Log-odds to add, from the chance that the victim gives randomized copies another class than the text itself."""
    copies = []
    for item in inputs:
        repaired, rng = general_speller().repaired(item), Random(ascii(item))  # a text always gets the same answer
        copies += [substitute_at_random(repaired, rng).input for _ in range(_DRAWS)]
    own, drawn = np.split(np.exp(each_once(victim.fast, [*inputs, *copies])), [len(inputs)])
    agreeing = drawn[np.arange(len(copies)), own.argmax(1).repeat(_DRAWS)].reshape(-1, _DRAWS).mean(1)
    return np.asarray(_WEIGHT * (np.log(np.maximum(1 - agreeing, _LEAST_DOUBT)) - _USUAL_DOUBT))
