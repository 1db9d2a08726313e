"""Spelling repair."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from unfool.text.lexicon import lexicon
from unfool.text.spans import Text, find_words
from unfool.text.vocabulary import match_case, normal_form

_LONG_WORD = 7  # from this length on, a word may be two slips away
_OWN_WEIGHT = 0.8  # how far the user's rows outweigh general English


def count_words(texts: Iterable[str]) -> dict[str, int]:
    return dict(Counter(normal_form(word.text) for text in texts for word in find_words(text)))


class Speller:
    """Replaces an unknown word by the likeliest near one. Words from the user's rows count as known."""

    def __init__(self, own_counts: Mapping[str, int]) -> None:
        self._likelihood: dict[str, float] = defaultdict(float)
        for counts, weight in ((lexicon().counts, 1 - _OWN_WEIGHT), (own_counts, _OWN_WEIGHT)):
            total = sum(counts.values())
            for word, count in counts.items():
                self._likelihood[word] += weight * count / total
        self._by_length: dict[int, list[str]] = defaultdict(list)
        for word in self._likelihood:
            self._by_length[len(word)].append(word)
        self._nearest = lru_cache(maxsize=100_000)(self._find_nearest)

    def repair(self, text: Text) -> Text:
        for word in text.words:
            spelling = normal_form(word.text)
            if not self._knows(spelling) and (nearest := self._nearest(spelling)):
                text = text.replace(word, match_case(nearest, word.text))
        return text

    def _knows(self, word: str) -> bool:
        parts = word.removesuffix("'s").split("-")
        return word in self._likelihood or all(p in self._likelihood or lexicon().knows(p) for p in parts)

    def _find_nearest(self, word: str) -> str | None:
        if len(word) < 3 or not any(map(str.isascii, word)):
            return None
        for slips in (1, 2) if len(word) >= _LONG_WORD else (1,):
            near = [
                match[0]
                for length in range(len(word) - slips, len(word) + slips + 1)
                for match in process.extract(
                    word, self._by_length.get(length, []), scorer=OSA.distance, score_cutoff=slips, limit=None
                )
            ]
            if near:
                return max(near, key=self._likelihood.__getitem__)
        return None
