"""The genetic search of Alzantot et al. 2018."""

import numpy as np

from unfool.attacks.probe import Probe
from unfool.edits.source import Source, replacements
from unfool.models.scheduler import Steps
from unfool.text.spans import Span, Text

_MEMBERS, _GENERATIONS = 60, 20
_TEMPERATURE = 0.3


def genetic(text: Text, probe: Probe, source: Source) -> Steps[None]:
    choices: dict[Span, list[str]] = {}

    def mutate(members: list[Text]) -> Steps[list[Text]]:
        """Give each member the best replacement for one more word, picked at random."""
        broods = []
        for member in members:
            free = [word for word in probe.words if member.at(word) == word.text and choices.get(word) != []]
            word = probe.rng.choice(free) if free else None
            if word and word not in choices:
                choices[word] = yield from replacements(source, text, word, probe.rng)
            broods.append([member, *(member.replace(word, new) for new in choices[word])] if word else [member])
        # A few members at a time, so that little is spent after the first success.
        scored = {text}
        for start in range(0, len(broods), 10):
            scored.update((yield from probe.attempt([t for brood in broods[start : start + 10] for t in brood])))
        return [min(filter(scored.__contains__, brood), key=probe.margin, default=text) for brood in broods]

    def cross(mother: Text, father: Text) -> Text:
        genes = sorted({span for span, _ in mother.edits + father.edits})
        child = text.replace_all({word: probe.rng.choice((mother, father)).at(word) for word in genes})
        return child if probe.allows(child) else mother

    population = yield from mutate([text] * _MEMBERS)
    for _ in range(_GENERATIONS):
        margins = np.array([probe.margin(member) for member in population])
        fitness = np.exp((margins.min() - margins) / (np.ptp(margins) + 1e-9) / _TEMPERATURE).tolist()
        children = [cross(*probe.rng.choices(population, fitness, k=2)) for _ in range(_MEMBERS - 1)]
        population = [population[margins.argmin()], *(yield from mutate(children))]
