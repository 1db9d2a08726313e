"""Putting words together again: those spaced out, broken by a stray sign, or typed with digits and symbols."""

from collections.abc import Iterator
from itertools import pairwise
from math import inf
from string import ascii_lowercase

import regex

from unfool.text.caching import word_cache
from unfool.text.disguise import readings_of, typed_disguise_of
from unfool.text.lexicon import lexicon
from unfool.text.spelling import Speller
from unfool.text.usage import usage
from unfool.text.vocabulary import match_case

_ALONE = r"(?<![\w'’@#$/.\-])"
_SPACED = regex.compile(rf"{_ALONE}[A-Za-z](?: (?:['’\-] )?[A-Za-z](?![\w'’]|[^\s'’][a-z]{{2}}))+")
_DOTTED = regex.compile(rf"{_ALONE}[A-Za-z]([.\-_*])[A-Za-z](?:\1[A-Za-z]){{2,}}(?!\w)")
_SYMBOLIC = regex.compile(r"(?<![\w@#$/]|\d[.,:])[A-Za-z\d$]+(?:[*@$#!|+]{1,6}[A-Za-z\d]+)*\$*(?![\w@/]|[.,:]\d)")
_TYPED_ENDING = regex.compile(r"(?<=[nN]['’])7\b|(?<=[A-Za-z]['’])(?:5|[rv]3)\b")
_BROKEN = regex.compile(rf"{_ALONE}([A-Za-z]{{1,24}})([\d!?.,'\-:;()&$*/])([A-Za-z]{{1,24}})(?![\w'’/(=]|\.\w)")
_SLIPPED_NOT = regex.compile(
    r"(?<=\b(?:do|does|did|is|are|was|were|has|have|had|ca|wo|[cw]ould|should)(?P<space> )?)"
    r"(?:'nt|nt'|(?(space)(?:nt|n'[a-z]{0,2}|[a-z]?n?'t|n[a-z]'t)|(*FAIL)))(?![\w'])"
)
_OPENED = regex.compile(r"(?<=^|\s)(?:[!?.,:;)]|&(?!amp|[lg]t|quot|nbsp))[a-z]{2,24}(?=$|[\s.,!?](?!\w)|\s)")
_NUMBERED = regex.compile(rf"{_ALONE}(?:([a-z]{{4,24}})\d|\d([a-z]{{4,24}}))(?![\w'’/(=\-]|[.,:]\w)")
_PARTED = regex.compile(rf"{_ALONE}([A-Za-z]{{1,24}}) (?=([A-Za-z]{{1,24}})(?![\w'’]))")
_MIXED_CASE = regex.compile(r"\b[A-Za-z]*[a-z][A-Z]+[a-z]+[A-Z][A-Za-z]*\b")
_MEASURE = regex.compile(r"(?i)\$?\d+(?:st|nd|rd|th|[ap]m|[kmg]b|[kmc]m|[kmgspx]|ft|lbs?)|\d[dh]|[a-z]{1,4}\d{1,2}")
_ENDINGS = ("s", "t", "d", "m", "re", "ve", "ll")

_LONGEST_WORD, _LONGEST_RUN = 24, 5000
_STRAY = -9.0  # log-probability of one given stray sign in a word
_SIGN_BETWEEN = {" ": 0.0, "-": -2.0}  # the same between two words; other signs get the figure below
_OTHER_SIGN = -7.0
_EVERYDAY, _COMMONEST = -10.0, -7.5  # log-shares


class Mender:
    """Words that the speller holds to be the user's own are left as they are."""

    def __init__(self, speller: Speller) -> None:
        self._speller, self._share = speller, speller.log_share
        self._whole = word_cache(200_000)(self._find_whole)
        self._symbol_free = word_cache(50_000)(self._find_symbol_free)

    def closed_up(self, text: str) -> str:
        """With spaced letters joined into words."""
        text = _DOTTED.sub(lambda run: self._if_common(run[0][::2], run[0]), text)
        return _SPACED.sub(lambda run: self._divided(run[0]), text)

    def mended(self, text: str) -> str:
        text = _SLIPPED_NOT.sub("n't", text)
        text = _MIXED_CASE.sub(lambda word: self._if_common(word[0].lower(), word[0]), text)
        text = _BROKEN.sub(lambda parts: self._whole(*parts.groups()) or parts[0], self._without_symbols(text))
        text = _OPENED.sub(lambda word: self._unopened(word[0]), text)
        text = _NUMBERED.sub(lambda word: self._unnumbered(word[0], word[1] or word[2]), text)
        return _PARTED.sub(lambda parts: self._opening_of_whole(*parts.groups()), text)

    def _opening_of_whole(self, start: str, end: str) -> str:
        """What goes before `end`: all the rest of the word, if the two are one."""
        return whole[: -len(end)] if (whole := self._whole(start, " ", end)) else f"{start} "

    def _unopened(self, word: str) -> str:
        """A sign that no word opens with was added, or took a letter's place. A dot may open a name, as in `.env`."""
        is_name = word[0] == "." and usage().is_common(word[1:])
        return word if is_name else self._likeliest(word) or word

    def _unnumbered(self, word: str, letters: str) -> str:
        """A digit beside letters that are no word. In `python3` or `4ever` it is meant."""
        meant = self._speller.is_own(word) or usage().is_common(letters) or usage().is_common(word)
        return word if meant else self._likeliest(word) or word

    def _likeliest(self, word: str) -> str | None:
        slips = self._speller.slips_into(word)
        return max(filter(self._is_word, slips), key=lambda old: slips[old] + self._share(old), default=None)

    def _is_word(self, word: str) -> bool:
        return self._share(word) > _EVERYDAY or bool(lexicon().parts_of_speech(word))

    def _if_common(self, reading: str, written: str) -> str:
        return reading if usage().is_common(reading.lower()) and not self._speller.is_own(written) else written

    def _find_whole(self, start: str, sign: str, end: str) -> str | None:
        """The word that a stray sign broke in two, if that is likelier than two words."""
        one, other = start.lower(), end.lower()
        if len(one + other) < 3 or end[0].isupper() > start.isupper() or self._speller.is_own(start + sign + end):
            return None
        if (sign == "'" and other in _ENDINGS) or (sign == "-" and f"{one}-{other}" in lexicon().tags):
            return None
        apart = self._share(one) + self._share(other) + _SIGN_BETWEEN.get(sign, _OTHER_SIGN)
        apart += max(0.0, usage().lift(one, other))
        both_words = sign in _SIGN_BETWEEN and self._is_word(one) and self._is_word(other)
        letters = ["", *("" if both_words else ascii_lowercase)]
        whole = max((one + letter + other for letter in letters), key=self._speller.listed_share)
        return match_case(whole, start) if self._speller.listed_share(whole) + _STRAY > apart else None

    def _without_symbols(self, text: str) -> str:
        """Where most words are typed with digits, so are those that look like numbers."""
        text = _TYPED_ENDING.sub(lambda ending: readings_of(ending[0])[0], text)
        words = _SYMBOLIC.findall(text)
        if all(map(str.isalpha, words)):
            return text
        disguised = sum(self._symbol_free(word, False) != word for word in words)
        throughout = disguised > 1 and disguised >= sum(map(str.isalpha, words))
        return _SYMBOLIC.sub(lambda word: self._symbol_free(word[0], throughout), text)

    def _find_symbol_free(self, word: str, throughout: bool) -> str:
        if word.isalpha() or len(word) > _LONGEST_WORD or (self._speller.is_own(word) and not throughout):
            return word
        if word == "$" or not (throughout or any(map(str.isalpha, word))):
            return word
        reading = max(readings_of(word.lower()), key=self._speller.listed_share)
        share = self._speller.listed_share(reading)
        if throughout:
            plain = reading if reading.isalpha() and (share > _EVERYDAY or not word.isdigit()) else None
        elif _MEASURE.fullmatch(word) or len(word) < 3:  # 8am, 70s, mp3 or ps4, unless it clearly spells a word
            usual = share > (_EVERYDAY if len(word) > 2 else _COMMONEST)
            plain = reading if usual or (len(word) > 3 and lexicon().parts_of_speech(reading)) else None
        else:
            plain = reading if share > -inf else typed_disguise_of(word.lower())
        return match_case(plain, word) if plain else word

    def _divided(self, run: str) -> str:
        """Spaced letters, divided into the likeliest words (Viterbi 1967)."""
        letters = run.replace(" ", "")
        if len(letters) > _LONGEST_RUN or (len(letters) == 2 and self._share(letters.lower()) < _COMMONEST):
            return run
        lower = letters.lower().replace("’", "'")
        best: list[tuple[float, int]] = [(0.0, 0)]  # for each length: its log-probability, and its last word's start
        for end in range(1, len(lower) + 1):
            best.append(max(self._last_words(lower, end, best)))
        cuts = [len(lower)]
        while cuts[-1]:
            cuts.append(best[cuts[-1]][1])
        words = " ".join(letters[start:end] for start, end in pairwise(reversed(cuts)))
        return words.replace(" - ", "-")

    def _last_words(self, letters: str, end: int, best: list[tuple[float, int]]) -> Iterator[tuple[float, int]]:
        for start in range(max(0, end - _LONGEST_WORD), end):
            word, (so_far, earlier) = letters[start:end], best[start]
            if word == "-":
                yield so_far, start
            elif "-" not in word:
                lone = -4.0 * (len(word) == 1 and word not in "ai")
                yield so_far + self._share(word) + lone + usage().lift(letters[earlier:start], word) / 2, start
