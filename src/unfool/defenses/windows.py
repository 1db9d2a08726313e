"""Cutting a text into the windows that the detector's network reads."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from unfool.models.engine.network import Network
from unfool.models.engine.packing import Tokens
from unfool.text.units import Unit, read_units
from unfool.text.usage import usage

_LONGEST, _SHORTEST = 72, 20  # tokens; a window ends with a sentence if one ends past the shortest
_PIECES_PER_UNIT = 12


class Window(NamedTuple):
    tokens: Tokens
    units: list[Unit]
    positions: list[int]  # of each unit's first token

    @property
    def is_english(self) -> bool:
        words = [unit.spelling for unit in self.units if unit.is_word]
        return bool(words) and not usage().is_foreign(words)


class Windows:
    def __init__(self, network: Network, marks: bool) -> None:
        self._tokenizer, self._marks = network.tokenizer, marks
        self._room = min(_LONGEST, network.window - 2)
        self._pieces = lru_cache(maxsize=100_000)(self._split)
        self._opening, *_, self._closing = self._tokenizer.encode("a")

    def _split(self, mark: str, spelling: str) -> list[int]:
        written = f" {mark} {spelling}" if mark and self._marks else f" {spelling}"
        pieces: list[int] = self._tokenizer.encode(written, add_special_tokens=False)
        return pieces[:_PIECES_PER_UNIT]

    def __call__(self, text: str) -> Iterator[Window]:
        units = [unit for unit in read_units(text) if self._pieces(unit.mark, unit.spelling)]
        start = 0
        while start < len(units):
            end = self._end(units, start)
            ids, positions = [self._opening], []
            for unit in units[start:end]:
                positions.append(len(ids))
                ids += self._pieces(unit.mark, unit.spelling)
            yield Window(Tokens([*ids, self._closing], [0] * (len(ids) + 1)), units[start:end], positions)
            start = end

    def _end(self, units: list[Unit], start: int) -> int:
        size, sentence_end = 0, 0
        for index in range(start, len(units)):
            size += len(self._pieces(units[index].mark, units[index].spelling))
            if size > self._room:
                return sentence_end or max(index, start + 1)
            if size >= _SHORTEST and units[index].spelling in ".!?":
                sentence_end = index + 1
        return len(units)
