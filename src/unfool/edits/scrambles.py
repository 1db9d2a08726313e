"""Pairs like those of PAWS (Zhang et al. 2019): nearly the same words, with or without the same meaning."""

from collections.abc import Iterator
from itertools import combinations
from random import Random

import regex

from unfool.edits.synonyms import related_words, substitute_at_random
from unfool.text.grammar import is_name, with_articles_mended
from unfool.text.spans import Span, Text
from unfool.text.tagging import part_of_speech
from unfool.text.vocabulary import is_content_word, match_case

_SENTENCE = regex.compile(r"\S.*?(?:(?<=\w\w ?)[.!?](?=\s|<)|$)", regex.MULTILINE)
_OPENING = regex.compile(r"((?i:in|on|at|after|before|during|since|by|for) [^,]{3,40}?) ?, (.{10,}?)( ?[.!]?)")
_CLOSING = regex.compile(r"(.{15,}) ((?:in|on|at|after|before|during|since) [^,]{3,30}?)( ?[.!]?)")
_LISTED = regex.compile(r"(?: ?, \w+)*(?: ?,? and| ?,? or) (?:the |an? )?")
_RELATING = regex.compile(r"(?<!, )\b(?!and\b|or\b|the\b|an?\b)\p{Ll}")  # more than a list has between its items
_WORDS = range(5, 61)
_REWORDED = 0.3  # of both kinds of pair, so that a new word gives nothing away


def _phrases(text: Text) -> dict[Span, str]:
    """Content words with their parts of speech. A name, or a run of nouns, is one phrase."""
    found: list[tuple[int, int, str]] = []
    for at, word in enumerate(text.words):
        joins = bool(found) and text.original[found[-1][1] : word.start] == " "
        opens_name = word.text[0].isupper() and at + 1 < len(text.words) and is_name(text, at + 1)
        if is_content_word(word.text):
            kind = "name" if is_name(text, at) or opens_name else part_of_speech(text, word)
            start = found.pop()[0] if joins and found[-1][2] == kind in ("name", "n") else word.start
            found.append((start, word.end, kind))
    return {Span(start, end, text.original[start:end]): kind for start, end, kind in found if kind}


def _swaps(text: Text) -> Iterator[tuple[Span, Span, bool]]:
    """Two phrases of one kind, and whether they are items of a list, whose order means nothing."""
    kinds = _phrases(text)
    related = {phrase: {phrase.text.lower(), *related_words(phrase.text)} for phrase in kinds}
    for one, other in combinations(kinds, 2):
        between = text.original[one.end : other.start]
        if kinds[one] == kinds[other] and between != " " and other.text.lower() not in related[one]:
            yield one, other, bool(_LISTED.fullmatch(between))


def _swapped(text: Text, one: Span, other: Span) -> str:
    edits = {one: other.text, other: one.text}
    if one.text[0].isupper() and other.text.islower():  # it opens the sentence
        edits = {one: match_case(other.text, one.text), other: one.text.lower()}
    return with_articles_mended(text, edits).string


def _phrase_moved(sentence: str) -> str:
    """With a phrase of time or place taken from one end to the other."""

    def joined(first: str, comma: str, old_first: str, stop: str) -> str:
        opener = old_first.split()[0]
        second = old_first[0].lower() + old_first[1:] if opener != "I" and not is_content_word(opener) else old_first
        return f"{first[0].upper() if sentence[0].isupper() else first[0]}{first[1:]}{comma} {second}{stop}"

    if match := _OPENING.fullmatch(sentence):
        return joined(match[2], "", match[1], match[3])
    return joined(match[2], ",", match[1], match[3]) if (match := _CLOSING.fullmatch(sentence)) else sentence


def scrambled_pairs(passage: str, rng: Random) -> Iterator[tuple[tuple[str, str], int]]:
    """For each sentence that allows both: a paraphrase, labelled 1, and a scramble that is none, labelled 0."""
    for sentence in _SENTENCE.findall(passage):
        if len((text := Text.of(sentence)).words) not in _WORDS:
            continue
        swaps = list(_swaps(text))
        harmless = [_swapped(text, one, other) for one, other, listed in swaps if listed]
        apart = ((one, other) for one, other, _ in swaps if _RELATING.search(sentence, one.end, other.start))
        harmful = [_swapped(text, one, other) for one, other in apart]
        if not harmful or not (harmless or _phrase_moved(sentence) != sentence):
            continue
        for label, options in enumerate((harmful, harmless or [sentence])):
            changed = rng.choice(options)
            changed = _phrase_moved(changed) if not harmless or rng.random() < 0.5 else changed
            changed = substitute_at_random(Text.of(changed), rng).string if rng.random() < _REWORDED else changed
            yield (sentence, changed) if rng.random() < 0.5 else (changed, sentence), label
