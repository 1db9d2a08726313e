"""Our own search: try only the edits that an estimate favours, and widen the search when that fails."""

from itertools import islice

import numpy as np

from unfool.attacks.estimates import Estimate, WordStatistics, from_gradients
from unfool.attacks.probe import Probe
from unfool.edits.source import Source, replacements
from unfool.models.scheduler import Steps
from unfool.text.spans import Span, Text

# (words, replacements for each) that a step tries. Most examples fall in the first, cheap pass.
_PASSES = ((2, 2), (4, 5), (6, 20))
_WORDS_PER_EXTRA = 30  # a long text gets one more word a step for every so many


def swift(text: Text, probe: Probe, source: Source, statistics: WordStatistics) -> Steps[None]:
    probe.charge(statistics.queries_per_row)
    choices: dict[Span, list[str]] = {}
    estimates: dict[Text, Estimate] = {}

    def favourites(current: Text, word: Span, count: int) -> list[Text]:
        order = np.argsort(-estimates[current].gains(word, choices[word]), kind="stable")
        options = (current.replace(word, choices[word][index]) for index in order)
        return list(islice(filter(probe.allows, options), count))

    for breadth, depth in _PASSES:
        current, spent = text, set[Span]()
        while free := [word for word in probe.words if word not in spent and choices.get(word) != []]:
            if not probe.allows(current.replace(free[0], free[0].text + "x")):
                break  # no room for one more edit
            if current not in estimates:
                local = probe.victim.gradients and probe.queries_left > 1
                estimates[current] = (
                    (yield from from_gradients(current, probe)) if local else statistics.estimate(probe)
                )
            free.sort(key=estimates[current].importance.__getitem__, reverse=True)
            options: dict[Text, Span] = {}
            tried: list[Span] = []
            for word in free:
                if word not in choices:
                    choices[word] = yield from replacements(source, text, word, probe.rng)
                    probe.rng.shuffle(choices[word])  # ties fall at random
                if choices[word]:
                    options |= dict.fromkeys(favourites(current, word, depth), word)
                    tried.append(word)
                if len(tried) == breadth + len(probe.words) // _WORDS_PER_EXTRA:
                    break
            ranked = yield from probe.attempt(list(options), base=current)
            better = [option for option in ranked if probe.margin(option) < probe.margin(current)]
            if not better:
                spent.update(tried)
                continue
            current = yield from _combine(better, options, probe, 1 + len(probe.words) // _WORDS_PER_EXTRA)
            spent.update(span for span, _ in current.edits)


def _combine(better: list[Text], edited: dict[Text, Span], probe: Probe, most: int) -> Steps[Text]:
    """The best option, joined by the helpful edits of up to `most` words in all if that is better still."""
    joined = better[0]
    for option in better[1:]:
        word = edited[option]
        if joined.at(word) == word.text and len(joined.edits) < len(better[0].edits) + most - 1:
            joined = joined.replace(word, option.at(word))
    return min([better[0], *(yield from probe.attempt([joined]))], key=probe.margin)
