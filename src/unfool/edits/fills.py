"""Replacements that a language model proposes or prefers."""

import heapq
from collections.abc import Iterable
from random import Random

from unfool.edits.source import Source, replacements, surroundings
from unfool.edits.synonyms import same_part_of_speech, usable
from unfool.models.language import Place, Proposals
from unfool.models.scheduler import Model, Steps, ask
from unfool.text.lexicon import lexicon
from unfool.text.spans import Span, Text

_MASKED_REACH, _CAUSAL_REACH = 250, 30  # characters of context on each side
_BEAM = 200  # combinations kept after each piece of a word


def _real_words(spellings: Iterable[str]) -> list[str]:
    """Leave out special tokens, punctuation, loose endings and glued non-words."""
    words = (spelling.lstrip("Ġ▁").lower() for spelling in spellings)
    return [word for word in dict.fromkeys(words) if word.isalpha() and len(word) > 1 and lexicon().knows(word)]


def _combine(proposals: Proposals) -> list[str]:
    """The likeliest ways to spell a word from one proposal for each of its pieces."""
    beam = proposals[0] if proposals else []
    for pieces in proposals[1:]:
        endings = [(piece[2:], score) for piece, score in pieces if piece.startswith("##")]
        joined = ((start + end, first + second) for start, first in beam for end, second in endings)
        beam = heapq.nlargest(_BEAM, joined, key=lambda entry: entry[1])
    return [spelling for spelling, _ in beam]


def masked_fills(model: Model, limit: int, same_part: bool = False) -> Source:
    """What a masked LM puts in the word's place without seeing it (Garg and Ramakrishnan 2020)."""

    def offer(text: Text, word: Span, rng: Random) -> Steps[list[str]]:
        before, after = surroundings(text, word, _MASKED_REACH)
        (proposals,) = yield from ask(model, [Place(before, None, after)])
        found = usable(_real_words(_combine(proposals)), word)[:limit]
        return same_part_of_speech(found, text, word) if same_part else found

    return offer


def unmasked_fills(model: Model, limit: int) -> Source:
    """What a masked LM puts in the word's place while seeing it (Li et al. 2020).

    Most combinations of several pieces are not words, so masked fills make up the number.
    """
    masked = masked_fills(model, limit)

    def offer(text: Text, word: Span, rng: Random) -> Steps[list[str]]:
        before, after = surroundings(text, word, _MASKED_REACH)
        (proposals,) = yield from ask(model, [Place(before, word.text, after)])
        found = usable(_real_words(_combine(proposals)), word)
        if len(proposals) > 1 and len(found) < limit:
            found += yield from replacements(masked, text, word, rng)
        return list(dict.fromkeys(found))[:limit]

    return offer


def most_fluent(source: Source, model: Model, limit: int) -> Source:
    """The source's replacements that a causal LM finds least surprising in their context."""

    def offer(text: Text, word: Span, rng: Random) -> Steps[list[str]]:
        found = yield from replacements(source, text, word, rng)
        if len(found) <= limit:
            return found
        before, after = surroundings(text, word, _CAUSAL_REACH)
        scores = yield from ask(model, [before + new + after for new in found])
        return [new for _, new in sorted(zip((score[0] for score in scores), found, strict=True))][:limit]

    return offer
