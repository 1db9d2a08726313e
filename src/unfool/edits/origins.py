"""Undoing edits: what a word is likely to have replaced, if it was tampered with."""

from collections.abc import Mapping
from math import exp, inf, log
from random import Random

import regex

from unfool.edits.synonyms import related_words
from unfool.text.caching import word_cache
from unfool.text.disguise import readings_of
from unfool.text.grammar import neighbours
from unfool.text.lexicon import lexicon
from unfool.text.spans import Span, Text
from unfool.text.spelling import Speller
from unfool.text.usage import usage
from unfool.text.vocabulary import is_content_word, match_case, normal_form

_LONE_NUMBER = regex.compile(
    r"(?<=^|(?:(?P<before>[\p{L}']+)|[^\d\s])? )[013457]{1,6}(?=$|[.,!?]?(?: |$))(?= (?P<after>\p{L}+)|)"
)
_NUMBER = -10.5  # log-share of a given short number
_CANDIDATES = 12
_SURE = 1.0  # log-odds from which a repair replaces a word
_CLOSE = 1.5  # log-odds for a synonym that embeddings also find close
_UNKNOWN_ORIGIN = -3.5  # log-odds of an origin that no table lists; such a word is dropped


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
        chances |= self._speller.slips_into(word) if slips else {}
        found = ((share(old) + chance - share(word), old) for old, chance in chances.items() if is_content_word(old))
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

    def numbers_for_words(self, text: str) -> dict[Span, tuple[float, str]]:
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

    def draws(self, text: Text, suspicions: Mapping[int, float], count: int, rng: Random) -> list[Text]:
        """Random guesses at the untouched text. `suspicions` has log-odds for the words that may change, by index."""
        numbers = self.numbers_for_words(text.original).items()
        drawn = {span: rng.choices([span.text, word], [1, exp(odds)], k=count) for span, (odds, word) in numbers}
        for index, suspicion in suspicions.items():
            word, found = text.words[index], [*self._in_context(text, index, slips=True), (_UNKNOWN_ORIGIN, "")]
            options = [word.text, *(match_case(old, word.text) for _, old in found)]
            drawn[word] = rng.choices(options, [1, *(exp(odds + suspicion) for odds, _ in found)], k=count)
        return [text.replace_all({word: picks[turn] for word, picks in drawn.items()}) for turn in range(count)]
