"""A text as the detector reads it, which is the same whatever its spacing, letter case and quotation marks."""

from typing import NamedTuple

import regex

from unfool.text.caching import word_cache
from unfool.text.disguise import typed_disguise_of
from unfool.text.spans import EMAIL, TAG
from unfool.text.spelling import general_speller
from unfool.text.usage import usage
from unfool.text.vocabulary import normal_form

# What the spelling tables make of a word reaches the network as a mark before it.
SLIP, NEAR_SLIP, DISGUISE, ODD_CASE = "§", "¤", "†", "¶"
_NEAR_ODDS = -2.5

_LETTERS = r"[\p{L}\p{M}\p{N}]+"
_UNIT = regex.compile(
    rf"""
      (?P<markup> {TAG} | &\#?\w+; | \\[nt]? | (?i:-[lr][rsc]b-) | [\p{{C}}"`“”()\[\]{{}}] )
    | (?P<address> (?i:https?://|www\.)\S+ | {EMAIL} )
    | (?P<word> \p{{L}}+?\ ?(?i:n\ ?['’]\ ?t)\b | [@\#$]?{_LETTERS}(?:[*@$\#!|+_]{{1,6}}{_LETTERS})*(?:[*$]{{2,}})? )
    | (?P<ending> ['’]\ ?(?i:s|re|ve|ll|d|m)\b )
    | (?P<sign> [^\s'’‘] ) (?:\ ?(?P=sign))*
    """,
    regex.VERBOSE | regex.VERSION1,
)
_ODD_CASE = regex.compile(r"\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}{2}")
_SIGNS = {"—": "-", "–": "-", "…": ".", SLIP: "*", NEAR_SLIP: "*", DISGUISE: "*", ODD_CASE: "*"}


class Unit(NamedTuple):
    start: int
    end: int
    spelling: str
    is_word: bool
    mark: str = ""


@word_cache(100_000)
def _spelling(word: str) -> tuple[str, bool]:
    """A word's spelling for the network, and whether it still is a word. Handles, tags and numbers are not."""
    spelling = normal_form(word).replace(" ", "")
    if spelling[0] in "@#" and not (spelling[0] == "@" and typed_disguise_of(spelling)):
        return spelling[0], False
    if not any(map(str.isalpha, spelling)):
        return spelling if len(spelling) < 5 else "100", False
    return spelling[:40], True


def _mark(word: str, before: str, spelling: str, after: str) -> str:
    if _ODD_CASE.search(word) and spelling in usage().log_shares:
        return ODD_CASE
    if typed_disguise_of(spelling):
        return DISGUISE
    _, odds = general_speller().best_reading(before, spelling, after)
    return SLIP if odds > 0 else NEAR_SLIP if odds > _NEAR_ODDS else ""


def read_units(text: str) -> list[Unit]:
    """Words and punctuation in lower case. Markup, quotes and brackets go, and a repeated sign counts once."""
    units = []
    for match in _UNIT.finditer(text):
        if match["word"]:
            units.append(Unit(*match.span(), *_spelling(match[0])))
        elif match["ending"]:
            units.append(Unit(*match.span(), normal_form(match[0]).replace(" ", ""), False))
        elif not match["markup"]:
            units.append(Unit(*match.span(), "@" if match["address"] else _SIGNS.get(match[0][0], match[0][0]), False))
    spellings = ["", *(unit.spelling for unit in units), ""]
    for index, unit in enumerate(units):
        if unit.is_word and (mark := _mark(text[unit.start : unit.end], *spellings[index : index + 3])):
            units[index] = unit._replace(mark=mark)
    return units
