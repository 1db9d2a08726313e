"""A text is an immutable original plus span edits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import regex

Input = str | tuple[str, str]
"""What a classifier reads: one text, or a premise and a hypothesis."""

TAG, SPECIAL_TOKEN, EMAIL = r"</?[A-Za-z][^<>]{0,500}>", r"\[[A-Z]{3,4}\]", r"[\w.+\-]{1,64}@[\w\-]+(?:\.[\w\-]+)+"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}\p{{Variation_Selector}}\p{{Me}}]]+"
_TOKEN = regex.compile(
    rf"""
      {TAG} | &\#?\w+; | {SPECIAL_TOKEN}                # markup
    | (?:https?://|www\.)\S+ | {EMAIL} | @\w+           # addresses
    | (?<=\s)['’](?:s|re|ve|ll|d|m)\b                 # the loose half of "it 's"
    | (?P<word>[{_UNSPACED}] | {_LETTERS}(?:['’\-]{_LETTERS})*)
    """,
    regex.VERBOSE | regex.VERSION1,
)


class Span(NamedTuple):
    """A stretch of the original. An empty one marks a place to insert at."""

    start: int
    end: int
    text: str


def find_words(text: str) -> list[Span]:
    """The words of a text. Markup, addresses and bare numbers are not words."""
    return [
        Span(*match.span(), word)
        for match in _TOKEN.finditer(text)
        if (word := match["word"]) and any(map(str.isalpha, word))
    ]


def editable_field(item: Input) -> str:
    return item if isinstance(item, str) else item[1]


def premise_of(item: Input) -> str | None:
    return None if isinstance(item, str) else item[0]


def as_input(text: str, premise: str | None) -> Input:
    return text if premise is None else (premise, text)


@dataclass(frozen=True)
class Text:
    """Spans always refer to the original, so positions never drift. A premise is never edited."""

    original: str
    premise: str | None
    words: tuple[Span, ...] = field(compare=False, repr=False)
    edits: tuple[tuple[Span, str], ...] = ()

    @classmethod
    def of(cls, item: Input) -> "Text":
        original = editable_field(item)
        return cls(original, premise_of(item), tuple(find_words(original)))

    def replace(self, span: Span, new: str) -> "Text":
        """Put `new` in the span, in place of any earlier edit of it."""
        edits = [edit for edit in self.edits if edit[0] != span]
        if any(other.start < span.end and span.start < other.end for other, _ in edits):
            raise ValueError(f"{span} overlaps an earlier edit")
        if new != span.text:
            edits.append((span, new))
        return Text(self.original, self.premise, self.words, tuple(sorted(edits)))

    def replace_all(self, edits: Mapping[Span, str]) -> "Text":
        """Put these edits of distinct words in place of all earlier ones."""
        changed = (edit for edit in edits.items() if edit[0].text != edit[1])
        return Text(self.original, self.premise, self.words, tuple(sorted(changed)))

    def restore(self, span: Span) -> "Text":
        return self.replace(span, span.text)

    def rewrite(self, new: str) -> "Text":
        """Replace the whole of the original."""
        return self.unedited.replace(Span(0, len(self.original), self.original), new)

    def at(self, span: Span) -> str:
        """What the span reads now."""
        return dict(self.edits).get(span, span.text)

    def pieces(self) -> Iterator[tuple[str, str | None]]:
        """The original in order, each piece with its replacement, or with None if it is untouched."""
        position = 0
        for span, new in self.edits:
            yield self.original[position : span.start], None
            yield span.text, new
            position = span.end
        yield self.original[position:], None

    @property
    def unedited(self) -> "Text":
        return Text(self.original, self.premise, self.words)

    @cached_property
    def string(self) -> str:
        return "".join(old if new is None else new for old, new in self.pieces())

    @property
    def input(self) -> Input:
        return as_input(self.string, self.premise)

    @property
    def change_rate(self) -> float:
        """Edits per word of the original."""
        return len(self.edits) / max(1, len(self.words))
