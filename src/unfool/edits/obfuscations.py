"""Disguises that people type by hand to get a word past a filter."""

from random import Random

from unfool.text.spans import Span, Text
from unfool.text.unicode import ACCENTED, DIGITS_FOR_LETTERS

_SYMBOLS = {"a": "@", "s": "$", "i": "!", "l": "1", "b": "8", "g": "9", "t": "+"}
_STARS = dict.fromkeys("aeiou", "*")


def _swap_some(word: str, table: dict[str, str], rng: Random) -> str:
    places = [at for at, letter in enumerate(word) if letter in table]
    chosen = rng.sample(places, rng.choice([1, rng.randint(1, len(places))])) if places else []
    return "".join(table[letter] if at in chosen else letter for at, letter in enumerate(word))


def typed_disguises(text: Text, word: Span, rng: Random) -> list[str]:
    """Stars, digits, symbols, accents, mixed case, repeated letters and separators."""
    old = word.text
    if len(old) < 3:
        return []
    at, hidden = rng.randrange(1, len(old)), rng.randint(1, len(old) - 2)
    repeated = old[:at] + old[at] * rng.randint(3, 6) + old[at + 1 :]
    mixed = "".join(rng.choice([letter.lower(), letter.upper()]) for letter in old)
    return [
        _swap_some(old, _STARS, rng),
        old[0] + rng.choice("**#") * hidden + old[1 + hidden :],
        _swap_some(old, DIGITS_FOR_LETTERS, rng),
        _swap_some(old, DIGITS_FOR_LETTERS | _SYMBOLS, rng),
        _swap_some(old, ACCENTED, rng),
        repeated,
        "".join(letter * rng.randint(1, 3) for letter in old),
        mixed if not (mixed.islower() or mixed.isupper() or mixed.istitle()) else old.title().swapcase(),
        "".join(letter.upper() if place % 2 else letter.lower() for place, letter in enumerate(old)),
        rng.choice(" .-_*").join(old),
        old[:at] + rng.choice(" ._*") + old[at:],
    ]
