"""What every source of word edits looks like."""

from collections.abc import Callable, Generator
from random import Random

from unfool.models.scheduler import Steps
from unfool.text.spans import Span, Text

Source = Callable[[Text, Span, Random], list[str] | Steps[list[str]]]
"""Replacements for one word. A source that needs a model is a generator, so its calls are pooled."""


def replacements(source: Source, text: Text, word: Span, rng: Random) -> Steps[list[str]]:
    offered = source(text, word, rng)
    if isinstance(offered, Generator):
        offered = yield from offered
    return [new for new in dict.fromkeys(offered) if new != text.at(word)]


def combined(*sources: Source) -> Source:
    def offer(text: Text, word: Span, rng: Random) -> Steps[list[str]]:
        offered = []
        for source in sources:
            offered += yield from replacements(source, text, word, rng)
        return offered

    return offer


def surroundings(text: Text, word: Span, reach: int) -> tuple[str, str]:
    """What the edited text reads before and after a word, to whole words within `reach` characters."""
    start = word.start + sum(len(new) - len(span.text) for span, new in text.edits if span < word)
    before, after = text.string[:start], text.string[start + len(text.at(word)) :]
    if len(before) > reach:
        before = before[-reach:].partition(" ")[2]
    return before, after if len(after) <= reach else after[:reach].rpartition(" ")[0]
