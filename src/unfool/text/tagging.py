"""Part of speech, from how a word is commonly used and from its two neighbours."""

from bisect import bisect_left

from unfool.text import vocabulary as closed
from unfool.text.caching import word_cache
from unfool.text.lexicon import lexicon
from unfool.text.spans import Span, Text

# How the odds of each part of speech change after a word of a closed class.
_AFTER: list[tuple[frozenset[str], dict[str, float]]] = [
    (closed.DETERMINERS - {"that"}, {"v": 0.01, "r": 0.3}),
    (closed.SUBJECTS | closed.MODALS, {"v": 10, "r": 4}),
    (closed.COPULAS, {"a": 5, "n": 0.3, "v": 0.5}),
    (closed.DEGREE_WORDS, {"a": 10, "r": 4, "v": 0.05}),
    (closed.PREPOSITIONS, {"v": 0.1}),
]


@word_cache(100_000)
def usual_part(word: str) -> str:
    uses = lexicon().parts_of_speech(word) if closed.is_content_word(word) else {}
    return max(uses, key=uses.__getitem__, default="")


def part_of_speech(text: Text, word: Span) -> str:
    """n, v, a or r; empty for a word that the lexicon lacks."""
    odds = {part: uses + 1.0 for part, uses in lexicon().parts_of_speech(word.text).items()}
    index = bisect_left(text.words, word)
    before = closed.normal_form(text.words[index - 1].text) if index else ""
    after = text.words[index + 1].text if index + 1 < len(text.words) else ""
    clues = [factors for words, factors in _AFTER if before in words]
    if usual_part(before) == "a":
        clues.append({"n": 5, "v": 0.1})
    if usual_part(after) == "n":
        clues.append({"a": 5})
    for factors in clues:
        odds = {part: value * factors.get(part, 1) for part, value in odds.items()}
    return max(odds, key=odds.__getitem__, default="")
