"""Random edits that look like an attack's, at a small part of the cost of running one."""

from collections.abc import Mapping
from random import Random

from unfool.edits import fills, typos
from unfool.edits.obfuscations import typed_disguises
from unfool.edits.source import Source, replacements
from unfool.edits.synonyms import NeighbourTable, nearest_words, synonyms, usable
from unfool.models.scheduler import Model, Steps
from unfool.text.lexicon import lexicon
from unfool.text.spans import Span, Text
from unfool.text.vocabulary import is_stop_word

Mix = Mapping[Source, float]
"""Sources of edits, each with how often it is chosen."""

_EDITS = {1: 30, 2: 30, 3: 18, 4: 10, 6: 8, 10: 4}  # how often each number of words is edited
_ENDINGS = ("s", "es", "ed", "d", "ing", "ly", "er")


def _bare_forms(word: str) -> list[str]:
    stems = (word.lower().removesuffix(ending) for ending in _ENDINGS if word.lower().endswith(ending))
    return [stem for stem in stems if len(stem) > 2 and lexicon().parts_of_speech(stem)]


def _uninflected(text: Text, word: Span, rng: Random) -> list[str]:
    """Synonyms of any part of speech in their dictionary form, as most published attacks take them."""
    return usable(lexicon().synonyms_of([*_bare_forms(word.text), word.text][0], "nvar"), word)


def _misplaced(text: Text, word: Span, rng: Random) -> list[str]:
    """The word in a wrong form, or with a stray word or sign beside it."""
    forms = [form for ending in _ENDINGS if lexicon().parts_of_speech(form := word.text + ending)]
    stray = rng.choice(lexicon().nearest_to(rng.choice(text.words).text) or [word.text])
    return [*forms, *_bare_forms(word.text), f"{stray} {word.text}", f"{word.text} {rng.choice(';:?!,')}"]


def _past_the_likeliest(source: Source) -> Source:
    """A masked LM's first few proposals are as natural as the word itself."""

    def offer(text: Text, word: Span, rng: Random) -> Steps[list[str]]:
        return (yield from replacements(source, text, word, rng))[4:]

    return offer


def usual_mix(table: NeighbourTable | None = None, masked_lm: Model | None = None) -> Mix:
    mix: dict[Source, float] = {
        typos.random_typos: 15,
        typos.every_typo: 4,
        typed_disguises: 7,
        synonyms(same_part=True, loose=True): 20,
        _uninflected: 11,
        nearest_words(None, 8): 7,
        _misplaced: 3,
    }
    if table:
        mix[synonyms(table)] = 20
    if masked_lm:
        mix[_past_the_likeliest(fills.unmasked_fills(masked_lm, 48))] = 10
        mix[_past_the_likeliest(fills.masked_fills(masked_lm, 50))] = 3
    return mix


def _appeal(word: Span) -> float:
    """Attacks go for the words that carry a verdict."""
    if is_stop_word(word.text) or len(word.text) < 3:
        return 0.03
    return 3 if lexicon().polarity_of(word.text) else 1.5 if "a" in lexicon().parts_of_speech(word.text) else 1


def tamper(text: Text, mix: Mix, rng: Random) -> Steps[Text]:
    """Edit a few words, all from one source."""
    (source,) = rng.choices(list(mix), list(mix.values()))
    wanted = min(*rng.choices(list(_EDITS), list(_EDITS.values())), max(1, round(0.4 * len(text.words))))
    for word in sorted(text.words, key=lambda word: rng.expovariate(_appeal(word)))[: 3 * wanted]:
        if offered := (yield from replacements(source, text, word, rng)):
            text = text.replace(word, rng.choice(offered))
            if len(text.edits) == wanted:
                break
    return text
