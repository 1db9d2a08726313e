"""Words of like meaning: from WordNet, from embeddings, or from the user's own table."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from math import inf
from pathlib import Path
from random import Random

from unfool.data.formats import column_key, read_records
from unfool.edits.source import Source
from unfool.errors import UnfoolError
from unfool.text.caching import word_cache
from unfool.text.grammar import is_name, neighbours, with_articles_mended
from unfool.text.lexicon import lexicon
from unfool.text.spans import Span, Text
from unfool.text.tagging import part_of_speech, usual_part
from unfool.text.usage import usage
from unfool.text.vocabulary import is_content_word, match_case, normal_form

NeighbourTable = Mapping[str, list[str]]

_SUBSTITUTED_SHARE = 0.25
_MANY_SENSES, _RARE, _FAMILIAR = -8.2, -11.5, -13.5  # log-shares of English words
_LOST_FIT = 2.0  # log-odds


def usable(words: Iterable[str], word: Span) -> list[str]:
    """The words in the letter case of `word`, less itself and its opposites."""
    old, opposed = normal_form(word.text), lexicon().opposed
    return [match_case(new, word.text) for new in words if normal_form(new) != old and not opposed(old, new)]


def related_words(word: str) -> set[str]:
    return {*lexicon().synonyms_of(word, "nvar", loose=True), *lexicon().nearest_to(word)}


def same_part_of_speech(words: Iterable[str], text: Text, word: Span) -> list[str]:
    """The words that can be what `word` is here; all of them, if the lexicon lacks `word`."""
    part = part_of_speech(text, word)
    return [new for new in words if not part or part in lexicon().parts_of_speech(new)]


def synonyms(
    table: NeighbourTable | None = None,
    limit: int | None = None,
    same_part: bool = False,
    loose: bool = False,
) -> Source:
    """WordNet's synonyms, inflected like the word, or else the table's."""

    def offer(text: Text, word: Span, rng: Random) -> list[str]:
        if table is None:
            found = lexicon().synonyms_of(word.text, part_of_speech(text, word) if same_part else "nvar", loose)
        else:
            found = table.get(normal_form(word.text), [])
            found = same_part_of_speech(found, text, word) if same_part else found
        return usable(found, word)[:limit]

    return offer


def nearest_words(table: NeighbourTable | None, limit: int) -> Source:
    """The closest words by embedding, or else the table's."""
    if table is not None:
        return synonyms(table, limit)
    return lambda text, word, rng: usable(lexicon().nearest_to(word.text), word)[:limit]


@word_cache(200_000)
def readable_synonyms(word: str, wide: bool = False) -> dict[str, list[str]]:
    """By part of speech: synonyms in the word's usual sense, and for a rare word close ones that are commoner.

    `wide` takes the first familiar synonyms of any sense instead.
    """
    table, shares, found = lexicon(), usage().log_shares, {}
    own = shares.get(word, -inf)
    for part in table.parts_of_speech(word) if is_content_word(word) and (wide or own < _MANY_SENSES) else ():
        options, every = table.plain_synonyms_of(word, part), table.synonyms_of(word, part, loose=True)
        close = [new for new in table.nearest_to(word) if new in every]
        if wide:
            options = close or [new for new in every if shares.get(new, -inf) > _FAMILIAR][:2]
        elif own < _RARE:
            options += [new for new in close if shares.get(new, -inf) > own]
        fitting = (new for new in dict.fromkeys(options) if usual_part(new) == part and new[:3] != word[:3])
        if kept := [new for new in fitting if not table.opposed(word, new)]:
            found[part] = kept
    return found


def _offers(text: Text, rng: Random, wide: bool) -> Iterator[tuple[Span, str]]:
    """Words in random order, each with a random synonym that breaks no set phrase such as `every day`."""
    tables = [readable_synonyms(word.text.lower(), wide) for word in text.words]
    places = [index for index, table in enumerate(tables) if table and not is_name(text, index)]
    rng.shuffle(places)
    for index in places:
        word = text.words[index]
        if options := tables[index].get(part_of_speech(text, word)):
            (before, after), new = neighbours(text, index), rng.choice(options)
            if usage().fit(before, new, after) >= usage().fit(before, word.text.lower(), after) - _LOST_FIT:
                yield word, match_case(new, word.text)


def _quarter(text: Text) -> int:
    return max(1, round(_SUBSTITUTED_SHARE * len(text.words)))


def substitute_at_random(text: Text, rng: Random) -> Text:
    """Swap up to a quarter of the words for random WordNet synonyms that read well (Wang et al., section IV-B)."""
    edits = dict(islice(_offers(text, rng, wide=False), _quarter(text)))
    return with_articles_mended(text, edits or dict(islice(_offers(text, rng, wide=True), 1)))


@word_cache(200_000)
def _best_synonyms(word: str, part: str) -> list[str]:
    """Those that read well, or else the close ones, or else a few familiar ones of any sense."""
    table, shares = lexicon(), usage().log_shares
    every = [new for new in table.synonyms_of(word, part, loose=True) if not table.opposed(word, new)]
    return (
        readable_synonyms(word).get(part)
        or [new for new in every if new in table.nearest_to(word)]
        or [new for new in every if shares.get(new, -inf) > _FAMILIAR][:3]
    )


def substitute_a_quarter(text: Text, rng: Random) -> Text:
    """Swap a full quarter of the words, even if the result reads badly. That undoes twice as many attacks."""
    words = (word for word in rng.sample(text.words, len(text.words)) if is_content_word(word.text))
    options = ((word, _best_synonyms(normal_form(word.text), part_of_speech(text, word))) for word in words)
    edits = ((word, match_case(rng.choice(found), word.text)) for word, found in options if found)
    return text.replace_all(dict(islice(edits, _quarter(text))))


def read_neighbours(path: Path) -> NeighbourTable:
    table = {}
    for record in read_records(path, ["word"]):
        match {column_key(name): value for name, value in record.items()}:
            case {"word": str(word), "neighbours": str() | list() as found}:
                table[normal_form(word)] = found.replace(",", " ").split() if isinstance(found, str) else found
            case _:
                raise UnfoolError(
                    f"{path} holds {record!r:.80}. A synonym table needs rows such as "
                    '{"word": "big", "neighbours": ["large", "huge"]}.'
                )
    return table
