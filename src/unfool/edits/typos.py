"""Slips of one character."""

from random import Random
from string import ascii_lowercase

from unfool.text.spans import Span, Text
from unfool.text.unicode import LOOK_ALIKES

NON_LETTERS = " 0123456789!?.,'-:;()&$*/"
_LONGEST_WORD = 30
# Li et al.'s substitutions: characters that look alike, and a neighbour on the keyboard.
_BUGS = LOOK_ALIKES | {"o": "0", "l": "1", "a": "@", "m": "n"}


def _alphabet(word: str) -> str:
    return ascii_lowercase.upper() if word.isupper() and len(word) > 1 else ascii_lowercase


def _splice(word: str, at: int, removed: int, inserted: str = "") -> str:
    return word[:at] + inserted + word[at + removed :]


def _swap(word: str, at: int) -> str:
    return _splice(word, at, 2, word[at : at + 2][::-1])


def random_typos(text: Text, word: Span, rng: Random) -> list[str]:
    """One random swap, substitution, deletion and insertion (Gao et al. 2018)."""
    old, letters = word.text, _alphabet(word.text)
    if len(old) < 2:
        return []
    at = rng.randrange(len(old))
    return [
        _swap(old, rng.choice([at for at in range(len(old) - 1) if old[at] != old[at + 1]] or [0])),
        _splice(old, at, 1, rng.choice(letters.replace(old[at], ""))),
        _splice(old, rng.randrange(len(old)), 1),
        _splice(old, rng.randrange(len(old)), 0, rng.choice(letters)),
    ]


def bugs(text: Text, word: Span, rng: Random) -> list[str]:
    """A space, a deletion and a swap inside the word, and a look-alike (Li et al. 2019)."""
    old = word.text
    offered = []
    if len(old) > 1:
        offered.append(_splice(old, rng.randrange(1, len(old)), 0, " "))
    if len(old) > 2:
        offered.append(_splice(old, rng.randrange(1, len(old) - 1), 1))
    if len(old) > 3:
        offered.append(_swap(old, rng.randrange(1, len(old) - 2)))
    if places := [at for at, letter in enumerate(old) if letter in _BUGS]:
        at = rng.choice(places)
        offered.append(_splice(old, at, 1, _BUGS[old[at]]))
    return offered


def slips_at(word: str, slot: int, characters: str) -> list[str]:
    """Even slots lie between letters and take an insertion; odd ones lie on a letter and replace it."""
    at, on_letter = divmod(slot, 2)
    return [_splice(word, at, on_letter, new) for new in [*characters, *[""] * on_letter]]


def every_typo(text: Text, word: Span, rng: Random) -> list[str]:
    """Every swap, substitution, deletion and insertion of one character."""
    old, characters = word.text, _alphabet(word.text) + NON_LETTERS
    if len(old) > _LONGEST_WORD:
        return []
    slips = [new for slot in range(2 * len(old) + 1) for new in slips_at(old, slot, characters)]
    return [_swap(old, at) for at in range(len(old) - 1)] + [new for new in slips if any(map(str.isalpha, new))]
