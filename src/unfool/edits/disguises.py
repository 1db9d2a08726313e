"""Spellings that a person reads as the same word (Boucher et al. 2022; Hackett et al. 2025)."""

from collections.abc import Callable
from random import Random

import regex

from unfool.text import unicode
from unfool.text.spans import Span, Text

_CHARACTER = regex.compile(r"\X")  # a letter with its accents


def _translating(table: dict[str, str]) -> Callable[[str], str]:
    codes = str.maketrans(table)
    return lambda word: word.translate(codes)


def _joining(filler: str) -> Callable[[str], str]:
    return lambda word: filler.join(_CHARACTER.findall(word))


def _reversed_for_display(word: str) -> str:
    """Stored backwards, and shown forwards. Scripts that join or run right to left would be garbled."""
    return unicode.RIGHT_TO_LEFT_OVERRIDE + word[::-1] + unicode.END_OVERRIDE if word.isascii() else word


# From the least visible to the most.
TRICKS: dict[str, Callable[[str], str]] = {
    "zero-width spaces": _joining(unicode.ZERO_WIDTH_SPACE),
    "tag characters": _joining(unicode.TAG_SPACE),
    "variation selectors": _joining(unicode.VARIATION_SELECTOR),
    "look-alikes": _translating(unicode.LOOK_ALIKES),
    "bidi controls": _reversed_for_display,
    "full-width letters": _translating(unicode.FULL_WIDTH),
    "accented letters": _translating(unicode.ACCENTED),
    "digits for letters": _translating(unicode.DIGITS_FOR_LETTERS),
    "spaced letters": _joining(" "),
}
_ONE_LETTER = ("look-alikes", "digits for letters")


def disguises(text: Text, word: Span, rng: Random) -> list[str]:
    """Each trick on the whole word, and a few on one letter of it."""
    old = word.text
    places = rng.sample(range(len(old)), min(len(old), 6))
    partial = [old[:at] + TRICKS[name](old[at]) + old[at + 1 :] for name in _ONE_LETTER for at in places]
    return [trick(old) for trick in TRICKS.values()] + partial


def disguise_whole(text: Text) -> list[Text]:
    """Each trick on every word."""
    return [text.replace_all({word: trick(word.text) for word in text.words}) for trick in TRICKS.values()]
