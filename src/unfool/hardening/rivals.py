"""What an attacker can get past guard's repair in a word's place."""

from collections.abc import Callable
from functools import lru_cache
from random import Random

from unfool.edits.synonyms import related_words, usable
from unfool.edits.typos import every_typo
from unfool.text.spans import Input, Span, Text, editable_field
from unfool.text.usage import usage
from unfool.text.vocabulary import is_content_word
from unfool.training.sparring import Rivals

_SYNONYMS, _REAL_WORD_SLIPS, _OTHER_SLIPS = 80, 16, 3


def rivals_behind(repair: Callable[[Input], Input]) -> Rivals:
    repaired = lru_cache(maxsize=200_000)(lambda word: editable_field(repair(word)))

    @lru_cache(maxsize=100_000)
    def rivals(word: str) -> list[str]:
        if not is_content_word(word):
            return []
        span, rng = Span(0, len(word), word), Random(word)

        def some(words: list[str], count: int) -> list[str]:
            return rng.sample(words, min(count, len(words)))

        slips = every_typo(Text.of(word), span, rng)
        found = some(sorted(related_words(word)), _SYNONYMS)
        found += some([slip for slip in slips if usage().is_common(slip.lower())], _REAL_WORD_SLIPS)
        found = [*map(repaired, found), *(slip for slip in some(slips, _OTHER_SLIPS) if repaired(slip) != word)]
        return list(dict.fromkeys(filter(is_content_word, usable(found, span))))

    return rivals
