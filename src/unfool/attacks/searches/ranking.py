"""Which words matter most to the victim."""

from collections.abc import Sequence

import numpy as np

from unfool.attacks.probe import Probe
from unfool.models.scheduler import Steps
from unfool.text.lexicon import lexicon
from unfool.text.spans import Span, Text
from unfool.text.vocabulary import normal_form


def by_guess(words: Sequence[Span]) -> list[Span]:
    """An order that costs no query: charged words first, then rare ones."""
    known = lexicon()
    return sorted(words, key=lambda w: (not known.polarity_of(w.text), known.counts.get(normal_form(w.text), 0)))


def saliency(text: Text, probe: Probe, words: Sequence[Span], filler: str) -> Steps[dict[Span, float]]:
    """How far the margin falls when each word gives way to `filler`.

    Ranking takes at most half of the queries that are left; words beyond that get 0.
    """
    asked = by_guess(words)[: probe.queries_left // 2]
    margins = yield from probe.measure(text, [text.replace(word, filler) for word in asked])
    falls = np.nan_to_num(probe.margin(text) - margins, neginf=0)
    return dict.fromkeys(by_guess(words), 0.0) | dict(zip(asked, falls.tolist(), strict=True))


def by_importance(text: Text, probe: Probe, words: Sequence[Span], filler: str) -> Steps[list[Span]]:
    falls = yield from saliency(text, probe, words, filler)
    return sorted(falls, key=falls.__getitem__, reverse=True)
