"""Writing a disguised text as a person reads it."""

import unicodedata
from collections.abc import Callable
from math import inf

import regex

from unfool.text.disguise import (
    CHUNK,
    LETTERS,
    UNSEEN,
    borrowed_letters,
    hides_characters,
    in_plain_letters,
    is_latin,
    without_accents,
)
from unfool.text.spans import Span, Text
from unfool.text.usage import usage

IsOwn = Callable[[str], bool]

_SHOWN_BACKWARDS = regex.compile(r"\u202e([^\u202a-\u202e\n]*)\u202c?")
_RUBBED_OUT = regex.compile(r"[^\x08]\x08")
_UNSEEN = regex.compile(UNSEEN)
_GREEK = regex.compile(r"\p{Greek}")
_MUCH_COMMONER = 3.0  # log-odds, of a word against the same with accents
_USUAL_NAME = -12.0  # log-share; a capitalized word with one accent is taken to be at least this common


def fold(text: str, is_own: IsOwn) -> str:
    """Without hidden characters, borrowed letters and false accents. Other languages and the user's words stay."""
    if text.isascii() and text.isprintable():
        return text
    text = _RUBBED_OUT.sub("", _SHOWN_BACKWARDS.sub(lambda match: match[1][::-1], text))
    text = CHUNK.sub(lambda chunk: _UNSEEN.sub("", chunk[0]) if hides_characters(chunk) else chunk[0], text)
    return text if text.isascii() else _without_false_accents(_in_latin_letters(text, is_own), is_own)


def _odd_words(text: str, is_own: IsOwn) -> list[Span]:
    found = (Span(*match.span(), match[0]) for match in LETTERS.finditer(text))
    return [word for word in found if not word.text.isascii() and not is_own(word.text)]


def _edited(text: str, edits: dict[Span, str]) -> str:
    return Text(text, None, ()).replace_all(edits).string


def _in_latin_letters(text: str, is_own: IsOwn) -> str:
    words = _odd_words(text, is_own)
    if is_latin(text):  # then short and rare words are in disguise too, but a lone Greek letter is a symbol
        words = [word for word in words if not _GREEK.fullmatch(word.text)]
    else:
        words = list(set(words).intersection(borrowed_letters(text)))
    return _edited(text, {word: in_plain_letters(word.text) for word in words})


def _without_false_accents(text: str, is_own: IsOwn) -> str:
    shares = usage().log_shares
    plain = {word: new for word in _odd_words(text, is_own) if (new := without_accents(word.text)).isascii()}
    if not plain or usage().is_foreign(LETTERS.findall(without_accents(text).lower())):
        return text

    def is_false(word: Span) -> bool:
        written, bare = unicodedata.normalize("NFC", word.text).lower(), plain[word].lower()
        accents = sum(not letter.isascii() for letter in written)
        if written not in shares and accents > 2:
            return True
        floor = _USUAL_NAME if word.text.istitle() and accents == 1 else -inf
        return shares.get(bare, -inf) > max(shares.get(written, -inf), floor) + _MUCH_COMMONER

    return _edited(text, {word: new for word, new in plain.items() if is_false(word)})
