"""Rewriting a text one sentence at a time."""

from collections.abc import Sequence

import regex

from unfool.models.helpers.generation import Cue, Seq2Seq
from unfool.models.scheduler import Steps, ask
from unfool.text.spans import Span, Text
from unfool.text.vocabulary import match_case

# Ten sentence shapes, each forced by its opening.
SHAPES = (
    "It is",  # cleft
    "There is",  # existential
    "What",  # pseudo-cleft
    "When",  # a clause of time first
    "Although",  # a concession first
    "If you",  # conditional
    "Because of",  # a cause first
    "I think",  # reported
    "This",  # demonstrative subject
    "With",  # a prepositional phrase first
)
_PROMPT = "Rewrite this sentence in other words: {}"
_SENTENCE_END = regex.compile(r"(?<=[.!?])\s+(?=\p{Lu})|\s*(?:<[^<>]*>\s*)+|\s*\n\s*")
_WORDS_IN_A_SENTENCE = range(2, 80)


def sentences(text: Text, visible: Sequence[Span]) -> list[Span]:
    """The sentences that hold some of the visible words, and are short enough to rewrite."""
    edges = [
        0,
        *(edge for match in _SENTENCE_END.finditer(text.original) for edge in match.span()),
        len(text.original),
    ]
    found = (Span(start, end, text.original[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [s for s in found if sum(s.start <= word.start < s.end for word in visible) in _WORDS_IN_A_SENTENCE]


def in_place_of(sentence: Span, outputs: Sequence[str]) -> list[str]:
    """The outputs that are whole, in the sentence's letter case."""
    lower = sentence.text.islower()
    return [output.lower() if lower else match_case(output, sentence.text[:1]) for output in outputs if output]


def reshaped(sentence: Span, model: Seq2Seq, shapes: Sequence[str] = SHAPES) -> Steps[list[str]]:
    orders = [(_PROMPT.format(sentence.text), Cue(shape)) for shape in shapes]
    return in_place_of(sentence, (yield from ask(model.write, orders)))
