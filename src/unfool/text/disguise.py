"""Finding disguised words by rule, and reading them as a person would."""

import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import islice, product

import regex

from unfool.text.caching import word_cache
from unfool.text.spans import Span
from unfool.text.unicode import LOOK_ALIKES
from unfool.text.usage import usage

_CASED = r"[\p{Latin}\p{Cyrillic}\p{Greek}]"
UNSEEN = r"[\p{Default_Ignorable_Code_Point}\x08\x7f]"
_TAGS, _SELECTORS = r"[\U000e0000-\U000e007f]", r"\p{Variation_Selector}"
# Emoji, Persian, Indic scripts and right-to-left text use unseen characters too, but not in these places.
_HIDDEN = regex.compile(
    rf"""
      (?<={_CASED}\p{{M}}*) {UNSEEN}+ (?={_CASED})
    | (?<={_CASED}) [{UNSEEN}--\p{{Bidi_Control}}]
    | (?<!^) [\u200b\u2060-\u2064\ufeff] (?={_CASED})
    | [\u202d\u202e] | {_SELECTORS}{{3,}} | [\u200b-\u200d\u2060-\u2064]{{4,}}
    | (?<!\U0001f3f4{_TAGS}{{0,6}}) {_TAGS}
    """,
    regex.VERBOSE | regex.VERSION1,
)
CHUNK = regex.compile(r"\S+")
LETTERS = regex.compile(r"[\p{L}\p{M}\u24b6-\u24e9]+")
_STYLED = regex.compile(r"[\uff21-\uff3a\uff41-\uff5a\U0001d400-\U0001d6a3\u24b6-\u24e9]")
_WIDE_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_LATIN, _NOT_LATIN = regex.compile(r"\p{Latin}"), regex.compile(r"[\p{L}--[\p{Latin}\p{Common}]]", regex.VERSION1)
_BORROWED_INSIDE = regex.compile(r"\p{Latin}[\p{Cyrillic}\p{Greek}]+\p{Latin}|\p{Cyrillic}[a-hj-z]+\p{Cyrillic}")
_REPEATS, _DOUBLES = regex.compile(r"([a-z])\1{2,}"), regex.compile(r"([a-z])\1+")
_FOR_LETTERS = {"0": "o", "1": "il", "3": "e", "4": "a", "5": "s", "7": "t", "8": "b", "9": "g"}
_FOR_LETTERS |= {"@": "a", "$": "s", "!": "i", "|": "li", "+": "t"}
_WILD = "*#"
_QUANTITY = regex.compile(r"\$?\d+(?:st|nd|rd|th|[ap]m|[a-z])|[a-z]{1,2}\$\d+")  # 4th, 8am, 70s, us$5
_MAX_LENGTH, _MAX_READINGS = 24, 64


@cache
def _to_latin() -> dict[int, str]:
    return str.maketrans(usage().look_alikes | {twin: plain for plain, twin in LOOK_ALIKES.items()})


def in_plain_letters(word: str) -> str:
    """With styled and look-alike letters put back into ASCII."""
    return unicodedata.normalize("NFKC", word).translate(_to_latin())


def without_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def _is_familiar(word: str) -> bool:
    return usage().is_common(word.lower())


def is_latin(text: str) -> bool:
    """Whether the text has Latin letters, and no word that needs another script."""
    plain = in_plain_letters(text)
    return bool(_LATIN.search(unicodedata.normalize("NFKC", text))) and not _NOT_LATIN.search(plain)


def hides_characters(chunk: regex.Match[str]) -> bool:
    return bool(_HIDDEN.search(chunk.string, *chunk.span()))


def borrowed_letters(text: str) -> Iterator[Span]:
    """Words that borrow letters from another script or style, which a person reads as Latin."""
    words = [Span(*match.span(), match[0]) for match in LETTERS.finditer(text) if not match[0].isascii()]
    latin_text = is_latin(text)  # there, a word made wholly of look-alikes is in disguise too
    wide_text = _WIDE_SCRIPT.search(text)
    for word in words:
        plain = in_plain_letters(word.text)
        if _STYLED.search(word.text):
            disguised = not wide_text and len(word.text) > 2
        elif not _NOT_LATIN.search(word.text):
            disguised = False
        elif _LATIN.search(word.text):
            disguised = bool(_BORROWED_INSIDE.search(word.text)) or (plain.isascii() and _is_familiar(plain))
        else:
            disguised = latin_text and len(plain) > 2 and _is_familiar(plain)
        if disguised:
            yield word


def disguised_spans(text: str) -> list[Span]:
    """The words that hold hidden characters or borrowed letters."""
    if text.isascii() and "\x08" not in text and "\x7f" not in text:
        return []
    hiding = filter(hides_characters, CHUNK.finditer(text))
    return sorted({*(Span(*chunk.span(), chunk[0]) for chunk in hiding), *borrowed_letters(text)})


@cache
def _familiar_by_length() -> dict[int, str]:
    """A line for each word, commonest first."""
    shares = usage().log_shares
    words = sorted(filter(_is_familiar, shares), key=shares.__getitem__, reverse=True)
    return {size: "\n".join(word for word in words if len(word) == size) for size in range(_MAX_LENGTH + 1)}


def readings_of(word: str) -> list[str]:
    """With letters in place of the digits and symbols that may stand for them."""
    choices = (_FOR_LETTERS.get(character, character) for character in word)
    return list(map("".join, islice(product(*choices), _MAX_READINGS)))


@word_cache(50_000)
def typed_disguise_of(word: str) -> str | None:
    """The word that a lower-case spelling hides behind digits, symbols, stars, accents or repeated letters."""
    if word in usage().log_shares or not 2 < len(word) <= _MAX_LENGTH or not any(map(str.isalpha, word)):
        return None
    if _QUANTITY.fullmatch(word):
        return None
    plain = without_accents(word)
    if any(wild in plain for wild in _WILD):
        choices = (_FOR_LETTERS.get(character, character) for character in plain)
        pattern = "".join("[a-z]" if choice in _WILD else f"[{regex.escape(choice)}]" for choice in choices)
        found = regex.search(f"(?m)^{pattern}$", _familiar_by_length()[len(plain)])
        return found[0] if found else None
    readings = [_REPEATS.sub(kept, spelling) for spelling in readings_of(plain) for kept in (r"\1", r"\1\1")]
    if len(word) - len(single := _DOUBLES.sub(r"\1", plain)) > 2:
        readings.append(single)
    return max(filter(_is_familiar, readings), key=usage().log_shares.__getitem__, default=None)
