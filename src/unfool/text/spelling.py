"""Spelling repair that weighs each slip against the word's neighbours (after Kernighan et al. 1990)."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from math import exp, inf, log
from string import ascii_lowercase

from unfool.text.caching import word_cache
from unfool.text.grammar import is_name, neighbours
from unfool.text.lexicon import lexicon
from unfool.text.spans import Input, Text, find_words
from unfool.text.usage import usage
from unfool.text.vocabulary import count_negations, match_case, normal_form

_SLIP_RATE = 0.06  # of words, before a text is looked at
_OWN_WEIGHT, _OWN_PRIOR = 0.5, 50_000  # the user's rows weigh up to half, and a quarter at so many words
_SURE = -10.5  # a word with a larger log-share is never doubted
_LISTED = -14.5  # a rarer word is offered only if a dictionary or the user's rows have it
_WITHIN_REACH = -7.0  # log-odds that context can still make up
_NAME_ODDS = 3.0  # against repairing a capitalized word inside a sentence
_SHORTEST, _LONGEST = 3, 24  # words that are repaired


def count_words(texts: Iterable[str]) -> dict[str, int]:
    return dict(Counter(normal_form(word.text) for text in texts for word in find_words(text)))


def _undone(word: str) -> Iterator[tuple[list[str], float]]:
    """For each kind of slip: the strings that it could have turned into `word`, and the chance that it would."""
    splits, size = [(word[:at], word[at:]) for at in range(len(word) + 1)], len(word)
    letters = f"{ascii_lowercase}'"
    yield [a + b[1] + b[0] + b[2:] for a, b in splits[:-2]], 1 / size
    yield [a + letter + b for a, b in splits for letter in letters], 1 / size
    yield [a + letter + b[1:] for a, b in splits[:-1] for letter in letters], 1 / (25 * size)
    yield [a + b[1:] for a, b in splits[:-1]], 1 / (25 * size)


class Speller:
    """Words from the user's rows are never changed, and are favoured as repairs."""

    def __init__(self, own_counts: Mapping[str, int]) -> None:
        self.own_counts, self._usage = own_counts, usage()
        self._shares = self._usage.log_shares
        if total := sum(own_counts.values()):
            weight = _OWN_WEIGHT * total / (total + _OWN_PRIOR)
            own = {w: log(weight * n / total + exp(self._shares.get(w, -inf))) for w, n in own_counts.items()}
            self._shares = self._shares | own
        self._options = word_cache(200_000)(self._find_options)

    def repair(self, text: Text) -> Text:
        """Repair a text that has no edits yet."""
        spellings = [normal_form(word.text) for word in text.words]
        repairs = {}
        for index, (word, spelling) in enumerate(zip(text.words, spellings, strict=True)):
            if self._options(spelling):
                before, after = neighbours(text, index)
                best, odds = self.best_reading(before, spelling, after)
                if odds > (_NAME_ODDS if is_name(text, index) else 0):
                    repairs[word] = match_case(best, word.text)
        if repairs and self._usage.is_foreign(spellings):
            return text
        return text.replace_all(repairs) if repairs else text

    def repaired(self, item: Input) -> Text:
        """The repaired text as a new original, ready for further edits."""
        text = self.repair(Text.of(item))
        return Text.of(text.input) if text.edits else text

    def best_reading(self, before: str, word: str, after: str) -> tuple[str, float]:
        """What a lower-case word is likeliest to be a slip of, and the log-odds that it is a slip at all."""
        if not (options := self._options(word)):
            return word, -inf
        odds, best = max((prior + self._usage.fit(before, option, after), option) for option, prior in options)
        return best, odds - self._usage.fit(before, word, after)

    def is_own(self, word: str) -> bool:
        return normal_form(word) in self.own_counts

    def listed_share(self, word: str) -> float:
        """The log-share of a word that a repair may produce; minus infinity for any other."""
        return self._shares[word] if word in self._shares and self._is_listed(word) else -inf

    def log_share(self, word: str) -> float:
        return self._shares[word] if word in self._shares else self._usage.as_new_word(word)

    def _find_options(self, word: str) -> tuple[tuple[str, float], ...]:
        """The words one slip away, each with its log-odds against the word as it stands."""
        if (
            word in self.own_counts
            or self._shares.get(word, -inf) >= _SURE
            or not word.isascii()
            or count_negations(word)
        ):
            return ()
        if word not in self._shares and (parted := self._options_by_part(word)) is not None:
            return parted
        if len(word) < _SHORTEST or any(map(str.isdigit, word)):
            return ()
        standing = self.log_share(word)
        priors = ((old, self._shares[old] + chance - standing) for old, chance in self.slips_into(word).items())
        return tuple((old, prior) for old, prior in priors if prior > _WITHIN_REACH)

    def slips_into(self, word: str) -> dict[str, float]:
        """The words that one slip turns into this one, each with the log-probability that it does."""
        if len(word) > _LONGEST:
            return {}
        chances: dict[str, float] = {}
        for strings, chance in _undone(word):
            for option in filter(self._shares.__contains__, strings):
                chances[option] = chances.get(option, 0) + chance * _SLIP_RATE / 4
        return {old: log(chance) for old, chance in chances.items() if old != word and self._is_listed(old)}

    def _options_by_part(self, word: str) -> tuple[tuple[str, float], ...] | None:
        """A compound or a possessive is checked part by part."""
        stem, ending = (word[:-2], "'s") if word.endswith("'s") else (word, "")
        if not ending and "-" not in word:
            return None
        parts = stem.split("-")
        return tuple(
            ("-".join([*parts[:at], option, *parts[at + 1 :]]) + ending, prior)
            for at, part in enumerate(parts)
            for option, prior in self._options(part)
        )

    def _is_listed(self, word: str) -> bool:
        return self._shares[word] >= _LISTED or word in self.own_counts or lexicon().knows(word)


@cache
def general_speller() -> Speller:
    return Speller({})
