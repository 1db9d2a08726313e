"""The search of Charmer (Abad Rocamora et al. 2024): one character at a time, at the best positions."""

from string import ascii_lowercase

import numpy as np

from unfool.attacks.probe import Probe
from unfool.attacks.searches.ranking import by_guess
from unfool.edits.source import Source
from unfool.edits.typos import NON_LETTERS, slips_at
from unfool.models.scheduler import Steps
from unfool.text.spans import Text
from unfool.text.vocabulary import count_negations

MAX_EDITS = 10
_POSITIONS = 20
_POSITIONS_AT_ONCE = 5
_ALPHABET = ascii_lowercase + NON_LETTERS


def best_positions(text: Text, probe: Probe, source: Source) -> Steps[None]:
    words = by_guess([word for word in probe.visible_words if not count_negations(word.text)])
    for _ in range(MAX_EDITS):
        slots = [(word, slot) for word in words for slot in range(2 * len(text.at(word)) + 1)]
        slots = slots[: max(1, probe.queries_left // 2)]
        # A position's worth is the effect of a space there.
        tests = [text.replace(word, slips_at(text.at(word), slot, " ")[0]) for word, slot in slots]
        margins = yield from probe.measure(text, tests, precise=_POSITIONS)
        chosen = [slots[index] for index in np.argsort(margins, kind="stable")[:_POSITIONS]]
        tried: list[Text] = []
        for start in range(0, len(chosen), _POSITIONS_AT_ONCE):
            options = [
                text.replace(word, new)
                for word, slot in chosen[start : start + _POSITIONS_AT_ONCE]
                for new in slips_at(text.at(word), slot, _ALPHABET)
                if new.strip() and new != text.at(word)
            ]
            tried += (yield from probe.attempt(options, base=text))[:1]
        if not tried:
            return
        text = min(tried, key=probe.margin)
