"""Log-odds that spelling alone adds to a word's evidence. The network learns too little from such rare signs."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np
import regex

from unfool.text.lexicon import lexicon
from unfool.text.spelling import general_speller
from unfool.text.units import DISGUISE, ODD_CASE, SLIP, Unit
from unfool.text.usage import usage

_PER_SLIP_ODDS, _SUREST_SLIP = 0.25, 12
_DRAWN_OUT, _ACCENTED, _SPLIT, _DISGUISED, _JUMBLED = 1.5, 3.0, 3.0, 4.5, 7.0
_HUMP = regex.compile(r"\p{Ll}\p{Lu}")
_CAMEL_CASE = regex.compile(r"(?:\p{Ll}{1,3}|Mc|\p{Lu}*)(?:\p{Lu}\p{Ll}{2,})*\p{Lu}*s?")  # iPhone, YouTube, THey
_NAME = regex.compile(r"(?:Ma?c|[ie])\p{Lu}")
_SYMBOL_INSIDE = regex.compile(r"\p{Ll}[*#$]+\p{Ll}|(?:\p{L}[_*]){3}")
_FEWEST_LETTERS = 4


def _of_case(word: str, unit: Unit) -> float:
    humps = len(_HUMP.findall(word))
    if len(word) < _FEWEST_LETTERS or not (unit.mark == ODD_CASE or (4 * humps > len(word) and word.isalpha())):
        return 0
    if humps > 1 and not _CAMEL_CASE.fullmatch(word):
        return _JUMBLED
    return _DISGUISED if lexicon().parts_of_speech(unit.spelling) and not _NAME.match(word) else 0


def _of_spelling(word: str, before: str, unit: Unit, after: str) -> float:
    if _SYMBOL_INSIDE.search(word) or (unit.mark == DISGUISE and not word.isalpha()):
        return _DISGUISED
    if unit.mark == DISGUISE:
        return _DRAWN_OUT if word.isascii() else _ACCENTED
    if unit.mark == SLIP:
        return _PER_SLIP_ODDS * min(_SUREST_SLIP, general_speller().best_reading(before, unit.spelling, after)[1])
    return 0


def hints(text: str, units: Sequence[Unit]) -> np.ndarray:
    spellings, found = ["", *(unit.spelling for unit in units), ""], np.zeros(len(units))
    for at, unit in enumerate(units):
        if unit.is_word:
            word = text[unit.start : unit.end]
            found[at] = max(_of_case(word, unit), _of_spelling(word, spellings[at], unit, spellings[at + 2]))
    words, common = [(at, unit.spelling) for at, unit in enumerate(units) if unit.is_word], usage().is_common
    for (first, start), (second, end) in pairwise(words):
        if units[second].start - units[first].end == 1 and common(start + end) and not (common(start) and common(end)):
            found[[first, second]] = np.maximum(found[[first, second]], _SPLIT)
    for single, run in groupby(words, key=lambda word: len(word[1]) == 1):
        places, letters = zip(*run, strict=True)
        if single and len(letters) >= _FEWEST_LETTERS and common("".join(letters)):
            found[list(places)] = _JUMBLED
    return found
