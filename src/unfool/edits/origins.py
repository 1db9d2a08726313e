"""Undoing edits: what a word is likely to have replaced, if it was tampered with."""

from collections.abc import Mapping
from functools import lru_cache
from math import exp, log
from random import Random

from unfool.edits.synonyms import related_words
from unfool.text.grammar import neighbours
from unfool.text.lexicon import lexicon
from unfool.text.spans import Span, Text
from unfool.text.spelling import Speller
from unfool.text.usage import usage
from unfool.text.vocabulary import is_content_word, match_case, normal_form

_CANDIDATES = 12
_SURE = 1.0  # log-odds from which a repair replaces a word
_CLOSE = 1.5  # log-odds for a synonym that embeddings also find close
_UNKNOWN_ORIGIN = -3.5  # log-odds of an origin that no table lists; such a word is dropped


class Origins:
    """An attacker trades a word for any synonym or slip, so a rare word near a common one is a likely trade."""

    def __init__(self, speller: Speller) -> None:
        self._speller = speller
        self._of = lru_cache(maxsize=100_000)(self._find)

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

    def draws(self, text: Text, suspicions: Mapping[int, float], count: int, rng: Random) -> list[Text]:
        """Random guesses at the untouched text. `suspicions` has log-odds for the words that may change, by index."""
        drawn = {}
        for index, suspicion in suspicions.items():
            word, found = text.words[index], [*self._in_context(text, index, slips=True), (_UNKNOWN_ORIGIN, "")]
            options = [word.text, *(match_case(old, word.text) for _, old in found)]
            drawn[word] = rng.choices(options, [1, *(exp(odds + suspicion) for odds, _ in found)], k=count)
        return [text.replace_all({word: picks[turn] for word, picks in drawn.items()}) for turn in range(count)]
