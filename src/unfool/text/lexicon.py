"""The shipped English lexicon, which scripts/build_lexicon.py builds."""

import json
import lzma
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from unfool.text.vocabulary import normal_form

FORMAT_VERSION = 1
LEXICON_FILE = Path(__file__).parent.parent / "assets" / "lexicon.json.xz"


@dataclass(frozen=True, repr=False)
class Lexicon:
    """Tables keyed by lower-case word. Lists are space-separated strings, which load faster."""

    version: int
    counts: dict[str, int]
    tags: dict[str, str]
    synonyms: dict[str, str]
    similar: dict[str, str]
    plain: dict[str, str]
    nearest: dict[str, str]
    antonyms: dict[str, str]
    polarity: dict[str, int]

    def knows(self, word: str) -> bool:
        word = normal_form(word)
        return word in self.counts or word in self.tags

    def parts_of_speech(self, word: str) -> dict[str, int]:
        """How often WordNet's corpus has the word as noun (n), verb (v), adjective (a) or adverb (r)."""
        return {tag[0]: int(tag[1:]) for tag in self.tags.get(normal_form(word), "").split()}

    def synonyms_of(self, word: str, parts: str, loose: bool = False) -> list[str]:
        """Synonyms in the word's own inflection, as any of the given parts of speech.

        `loose` adds the adjectives that WordNet lists as similar.
        """
        tables = (self.synonyms, self.similar) if loose else (self.synonyms,)
        listed = (table.get(f"{normal_form(word)} {part}", "") for table in tables for part in parts)
        return list(dict.fromkeys(" ".join(listed).split()))

    def plain_synonyms_of(self, word: str, part: str) -> list[str]:
        """The synonyms that a reader would take in the same sense, closest first."""
        return self.plain.get(f"{normal_form(word)} {part}", "").split()

    def nearest_to(self, word: str) -> list[str]:
        return self.nearest.get(normal_form(word), "").split()

    def polarity_of(self, word: str) -> int:
        """1 for a clearly approving word, -1 for a clearly disapproving one, else 0."""
        return self.polarity.get(normal_form(word), 0)

    def opposed(self, one: str, other: str) -> bool:
        """Antonyms, or words of opposite charge such as `awful` and `awesome`."""
        one, other = normal_form(one), normal_form(other)
        return (
            self.polarity_of(one) * self.polarity_of(other) < 0
            or other in self.antonyms.get(one, "").split()
            or one in self.antonyms.get(other, "").split()
        )


@cache
def lexicon() -> Lexicon:
    return Lexicon(**json.loads(lzma.decompress(LEXICON_FILE.read_bytes())))
