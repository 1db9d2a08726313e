"""Undoing edits: what a word is likely to have replaced, if it was tampered with."""

from bisect import bisect_left
from collections.abc import Mapping
from itertools import accumulate
from math import exp, inf, log
from random import Random

import regex
from rapidfuzz.distance import OSA

from unfool.edits.synonyms import related_words
from unfool.text.caching import word_cache
from unfool.text.disguise import readings_of
from unfool.text.grammar import neighbours
from unfool.text.lexicon import lexicon
from unfool.text.spans import Span, Text, find_words
from unfool.text.spelling import Speller
from unfool.text.usage import usage
from unfool.text.vocabulary import count_negations, is_content_word, is_stop_word, match_case, normal_form

_LONE_NUMBER = regex.compile(
    r"(?<=^|(?:(?P<before>[\p{L}']+)|[^\d\s])? )[013457]{1,6}(?=$|[.,!?]?(?: |$))(?= (?P<after>\p{L}+)|)"
)
_NUMBER = -10.5  # log-share of a given short number
_CANDIDATES = 12
_SURE = 1.0  # log-odds from which a repair replaces a word
_CLOSE = 1.5  # log-odds for a synonym that embeddings also find close
_UNKNOWN_ORIGIN = -3.5  # log-odds of an origin that no table lists; such a word is dropped
_WITHIN_REACH = 6.0  # log-odds by which a reading of a typo may trail the likeliest
_MOST_TYPOS = 200

Guesses = dict[Span, dict[str, float]]
"""For some words of a text: what each may really be, with a weight."""


class Origins:
    """An attacker trades a word for any synonym or slip, so a rare word near a common one is a likely trade."""

    def __init__(self, speller: Speller) -> None:
        self._speller = speller
        self._of = word_cache(100_000)(self._find)

    def _find(self, word: str, slips: bool) -> list[tuple[float, str]]:
        """Each after its log-odds against the word as it stands."""
        table, share = lexicon(), self._speller.log_share
        near = set(table.nearest_to(word))
        chances = {
            old: _CLOSE * (old in near) - log(10 + len(related_words(old)))
            for old in table.synonyms_of(word, "nvar", loose=True)
            if not table.opposed(word, old)
        }
        chances = {old: chance for old, chance in chances.items() if is_content_word(old)}
        if slips:
            chances |= {old: chance for old, chance in self._speller.slips_into(word).items() if not is_stop_word(old)}
        found = ((share(old) + chance - share(word), old) for old, chance in chances.items())
        return sorted(found, reverse=True)[:_CANDIDATES]

    def _in_context(self, text: Text, index: int, slips: bool) -> list[tuple[float, str]]:
        word = normal_form(text.words[index].text)
        if not is_content_word(word) or not (found := self._of(word, slips)):
            return []
        (before, after), fit = neighbours(text, index), usage().fit
        standing = fit(before, word, after)
        return [(odds + fit(before, old, after) - standing, old) for odds, old in found]

    def restorations(self, text: Text) -> dict[Span, str]:
        """The common synonym of each rare word that the user's rows do not have."""
        edits = {}
        for index, word in enumerate(text.words):
            if not self._speller.is_own(word.text) and (found := self._in_context(text, index, slips=False)):
                odds, best = max(found)
                if odds > _SURE:
                    edits[word] = match_case(best, word.text)
        return edits

    def _numbers_for_words(self, text: str) -> dict[Span, tuple[float, str]]:
        """Numbers that spell an everyday word, as 15 does `is`, each with the log-odds that it is that word."""
        found = {}
        for number in _LONE_NUMBER.finditer(text):
            before, after = (normal_form(number[side] or "") for side in ("before", "after"))
            words = (word for word in readings_of(number[0]) if len(word) > 1 or word in "ai")
            readings = [(self._speller.listed_share(word), word) for word in words]
            fitting = [(share + usage().fit(before, word, after), word) for share, word in readings]
            odds, word = max(fitting, default=(-inf, ""))
            if odds > _NUMBER - _SURE:
                found[Span(*number.span(), number[0])] = odds - _NUMBER, word
        return found

    def doubts(self, written: str, text: Text) -> Guesses:
        """Where the repaired `text` may misread what was written: typos with several readings, and numbers."""
        numbers = self._numbers_for_words(text.original).items()
        found = {span: {span.text: 1, word: exp(odds)} for span, (odds, word) in numbers}
        if written == text.original:
            return found
        before, after = _spellings(written), _spellings(text.original)
        typos = sorted(filter(str.isascii, before - after))[:_MOST_TYPOS]  # a disguised letter has one reading
        for index, word in enumerate(text.words):
            chosen = normal_form(word.text)
            near = (typo for typo in typos if OSA.distance(typo, chosen, score_cutoff=1) == 1)
            typo = next((typo for typo in near if chosen not in before or not typo[0].isalnum()), None)
            if not typo or count_negations(chosen) or chosen in readings_of(typo):
                continue
            if len(readings := self._readings(typo, text, index)) > 1:
                found[word] = readings
        return found

    def _readings(self, typo: str, text: Text, index: int) -> dict[str, float]:
        """`xull` may be `full` or `dull`. An attacker does not pick the commoner, so the odds count for half."""
        word, (before, after) = text.words[index].text, neighbours(text, index)
        odds = {
            old: chance + self._speller.log_share(old) + usage().fit(before, old, after)
            for old, chance in self._speller.slips_into(typo).items()
            if old == normal_form(word) or not is_stop_word(old)
        }
        best = max(odds.values(), default=0)
        return {match_case(old, word): exp((one - best) / 2) for old, one in odds.items() if best - one < _WITHIN_REACH}

    def suspected(self, text: Text, suspicions: Mapping[int, float]) -> Guesses:
        """What words may have replaced. `suspicions` has the log-odds that each was tampered with, by its index."""
        guesses = {}
        for index, suspicion in suspicions.items():
            word, found = text.words[index], [*self._in_context(text, index, slips=True), (_UNKNOWN_ORIGIN, "")]
            guesses[word] = {word.text: 1.0} | {
                match_case(old, word.text): exp(odds + suspicion) for odds, old in found
            }
        return guesses


def _spellings(text: str) -> set[str]:
    """Its words, both with and without the signs that cling to them."""
    return {*(normal_form(word.text) for word in find_words(text)), *normal_form(text).split()}


def draws(text: Text, guesses: Guesses, count: int, rng: Random) -> list[Text]:
    """Random guesses at the untouched text. Each word's picks are spread evenly over its odds, so few do for many."""
    picks = {}
    for word, weights in guesses.items():
        options, ends, offset = list(weights), list(accumulate(weights.values())), rng.random()
        spread = [options[bisect_left(ends, (turn + offset) / count * ends[-1])] for turn in range(count)]
        picks[word] = rng.sample(spread, count)
    return [text.replace_all({word: drawn[turn] for word, drawn in picks.items()}) for turn in range(count)]
