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
_DRAWN_OUT, _DISGUISED, _SPLIT, _JUMBLED = 1.5, 4.0, 3.0, 7.0
_HUMPED = regex.compile(r"(?:\p{Ll}{1,2}|\p{Lu}{0,4})(?:\p{Lu}\p{Ll}+){1,3}\p{Lu}{0,3}s?")  # iPhone, YouTube, THe
_NAME = regex.compile(r"(?:Ma?c|[ie])\p{Lu}")
_WITH_SYMBOL = regex.compile(r"\P{L}")
_FEWEST_SPELT_OUT = 4


def _of_mark(word: str, before: str, unit: Unit, after: str) -> float:
    if unit.mark == SLIP:
        return _PER_SLIP_ODDS * min(_SUREST_SLIP, general_speller().best_reading(before, unit.spelling, after)[1])
    if unit.mark == DISGUISE:
        return _DISGUISED if _WITH_SYMBOL.search(word) else _DRAWN_OUT
    if unit.mark != ODD_CASE or len(word) < 4:
        return 0
    if not _HUMPED.fullmatch(word):
        return _JUMBLED
    return _DISGUISED if lexicon().parts_of_speech(unit.spelling) and not _NAME.match(word) else 0


def hints(text: str, units: Sequence[Unit]) -> np.ndarray:
    spellings, found = ["", *(unit.spelling for unit in units), ""], np.zeros(len(units))
    for at, unit in enumerate(units):
        if unit.mark:
            found[at] = max(0, _of_mark(text[unit.start : unit.end], spellings[at], unit, spellings[at + 2]))
    words, common = [(at, unit.spelling) for at, unit in enumerate(units) if unit.is_word], usage().is_common
    for (first, start), (second, end) in pairwise(words):
        if units[second].start - units[first].end == 1 and common(start + end) and not (common(start) and common(end)):
            found[[first, second]] = np.maximum(found[[first, second]], _SPLIT)
    for single, run in groupby(words, key=lambda word: len(word[1]) == 1):
        places, letters = zip(*run, strict=True)
        if single and len(letters) >= _FEWEST_SPELT_OUT and common("".join(letters)):
            found[list(places)] = _JUMBLED
    return found
