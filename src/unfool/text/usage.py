"""How often words, pairs of words and letters are used. scripts/build_usage.py builds the tables."""

import json
import lzma
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import inf
from pathlib import Path

import regex

FORMAT_VERSION = 1
USAGE_FILE = Path(__file__).parent.parent / "assets" / "usage.json.xz"

_NEW_WORD, _UNSEEN_LETTER = -4.0, -8.0  # log-probabilities
_LATIN = regex.compile(r"\p{Latin}")
_KNOWN_TO_ALL = -15.5
_COMMON = -11.0  # from this log-share up, a word counts toward a text being English


def letter_triples(word: str) -> Iterator[str]:
    marked = f"^^{word}$"
    return (marked[at : at + 3] for at in range(len(word) + 1))


@dataclass(frozen=True, repr=False)
class Usage:
    """The stored figures are natural logarithms, in tenths. Words are in lower case."""

    version: int
    by_share: dict[str, str]
    lifts: dict[str, int]
    rarest_pair: int
    letters: dict[str, int]
    foreign: dict[str, str]
    look_alikes: dict[str, str]

    @cached_property
    def log_shares(self) -> dict[str, float]:
        """Of English words, names and slang."""
        return {word: int(share) / 10 for share, words in self.by_share.items() for word in words.split()}

    def is_common(self, word: str) -> bool:
        """Whether any reader of English would know the word."""
        return self.log_shares.get(word, -inf) >= _KNOWN_TO_ALL

    def as_new_word(self, word: str) -> float:
        """The log-share of a word that no list has, by how English its letters run."""
        return _NEW_WORD + sum(self.letters.get(triple, 10 * _UNSEEN_LETTER) for triple in letter_triples(word)) / 10

    def lift(self, first: str, second: str) -> float:
        """The log of how much likelier the pair is than its words apart."""
        if (listed := self.lifts.get(f"{first} {second}")) is not None:
            return listed / 10
        expected = self.log_shares.get(first, -inf) + self.log_shares.get(second, -inf)
        return min(0.0, self.rarest_pair / 10 - expected)  # it is rarer than every listed pair

    def fit(self, before: str, word: str, after: str) -> float:
        return self.lift(before, word) + self.lift(word, after)

    @cached_property
    def _languages(self) -> dict[str, str]:
        languages: dict[str, str] = {}
        for number, words in enumerate(self.foreign.values()):
            for word in words.split():
                languages[word] = languages.get(word, "") + chr(number)
        return languages

    def is_foreign(self, words: Sequence[str]) -> bool:
        """Whether the words are mostly of another script, or are more of one other language than of English."""
        if 2 * sum(not word.isascii() and not _LATIN.search(word) for word in words) > len(words):
            return True
        english = sum(self.log_shares.get(w, -inf) >= _COMMON and w not in self._languages for w in words)
        if 2 * english > len(words):
            return False
        most = max(Counter("".join(self._languages.get(word, "") for word in words)).values(), default=0)
        return most > english and 3 * most >= len(words) and (most > 1 or len(words) == 1)


@cache
def usage() -> Usage:
    return Usage(**json.loads(lzma.decompress(USAGE_FILE.read_bytes())))
