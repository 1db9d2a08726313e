"""A search that needs no scores (after Maheshwary et al. 2021)."""

from unfool.attacks.probe import Probe
from unfool.attacks.searches.ranking import by_guess
from unfool.edits.source import Source, replacements
from unfool.models.scheduler import Steps
from unfool.text.spans import Span, Text

_TRIES_PER_WORD = 15
_TRIES_AT_ONCE = 4


def flip_then_restore(text: Text, probe: Probe, source: Source) -> Steps[None]:
    """Edit as many words as the constraints allow, at random, until the label flips. Then put words back."""
    words = by_guess(probe.words)
    choices: dict[Span, list[str]] = {}

    def scramble() -> Steps[Text]:
        edited = text
        # Weighted sampling: the words that are likelier to matter tend to come first.
        for _, word in sorted((probe.rng.expovariate(1 / (2 + rank)), word) for rank, word in enumerate(words)):
            if word not in choices:
                choices[word] = yield from replacements(source, text, word, probe.rng)
            if choices[word]:
                further = edited.replace(word, probe.rng.choice(choices[word]))
                if probe.allows(further):
                    edited = further
                elif edited.edits:
                    break
        return edited

    flipped = None
    for _ in range(0, _TRIES_PER_WORD * len(words), _TRIES_AT_ONCE):
        tries = []
        for _ in range(_TRIES_AT_ONCE):
            tries.append((yield from scramble()))
        if flipped := (yield from probe.first_flip(tries)):
            break
    for word in reversed(words):
        if flipped and flipped.at(word) != word.text:
            flipped = (yield from probe.first_flip([flipped.restore(word)])) or flipped
