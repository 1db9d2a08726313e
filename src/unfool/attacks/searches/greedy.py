"""Searches that edit one word after another, in an order settled at the start."""

from collections.abc import Iterable

import numpy as np

from unfool.attacks.probe import Probe
from unfool.attacks.searches.ranking import by_importance, saliency
from unfool.edits.disguises import disguise_whole
from unfool.edits.source import Source
from unfool.models.scheduler import Steps
from unfool.text.spans import Span, Text

_PRECISE_SINGLES = 100  # rough drafts rank too poorly to be trusted with fewer


def edit_in_order(text: Text, probe: Probe, source: Source, words: Iterable[Span]) -> Steps[None]:
    """At each word, keep the edit that lowers the margin most."""
    for word in words:
        options = yield from probe.options(source, text, word)
        text = yield from probe.best_of(text, options)


def greedy(text: Text, probe: Probe, source: Source) -> Steps[None]:
    """Rank the words by deleting each."""
    yield from edit_in_order(text, probe, source, (yield from by_importance(text, probe, probe.words, "")))


def greedy_by_unknown(text: Text, probe: Probe, source: Source) -> Steps[None]:
    """Rank the words by replacing each with the unknown token."""
    words = yield from by_importance(text, probe, probe.words, probe.victim.unknown_token)
    yield from edit_in_order(text, probe, source, words)


def weighted_saliency(text: Text, probe: Probe, source: Source) -> Steps[None]:
    """Rank the words by saliency times the effect of their best replacement (Ren et al. 2019)."""
    options = {}
    for word in probe.words:
        if found := (yield from probe.options(source, text, word)):
            options[word] = found
    falls = yield from saliency(text, probe, list(options), probe.victim.unknown_token)
    words = sorted(falls, key=falls.__getitem__, reverse=True)
    singles = [option for word in words for option in options[word]][: probe.queries_left // 2]
    margins = yield from probe.measure(text, singles, precise=_PRECISE_SINGLES)
    lowest = np.argsort(margins, kind="stable")[:3]
    yield from probe.attempt([singles[index] for index in lowest])

    effects = dict.fromkeys(words, 0.0)
    for single, margin in zip(singles, margins, strict=True):
        word = single.edits[0][0]
        effects[word] = max(effects[word], probe.margin(text) - margin)
    # The paper's softmax is over falls in probability, which are at most 1.
    scale = max([1.0, *map(abs, falls.values())])
    words.sort(key=lambda word: np.exp(falls[word] / scale) * effects[word], reverse=True)
    yield from edit_in_order(text, probe, source, words)


def whole_text_then_greedy(text: Text, probe: Probe, source: Source) -> Steps[None]:
    """Try each disguise on the whole text, least visible first, then word by word."""
    for disguised in disguise_whole(text):
        yield from probe.attempt([disguised])
    if probe.victim.has_scores:  # a disguised "not" still reads "not", so no word is off limits
        words = yield from by_importance(text, probe, probe.visible_words, probe.victim.unknown_token)
        yield from edit_in_order(text, probe, source, words)
