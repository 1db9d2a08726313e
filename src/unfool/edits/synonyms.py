"""Words of like meaning: from WordNet, from embeddings, or from the user's own table."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from random import Random

from unfool.data.formats import column_key, read_records
from unfool.edits.source import Source
from unfool.errors import UnfoolError
from unfool.text.lexicon import lexicon
from unfool.text.spans import Span, Text
from unfool.text.tagging import part_of_speech
from unfool.text.vocabulary import is_content_word, match_case, normal_form

NeighbourTable = Mapping[str, list[str]]


def usable(words: Iterable[str], word: Span) -> list[str]:
    """The words in the letter case of `word`, less itself and its opposites."""
    old, opposed = normal_form(word.text), lexicon().opposed
    return [match_case(new, word.text) for new in words if normal_form(new) != old and not opposed(old, new)]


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


def substitute_at_random(text: Text, share: float, rng: Random) -> Text:
    """Swap `share` of the words for random WordNet synonyms (Wang et al., section IV-B)."""
    words = [word for word in text.words if is_content_word(word.text)]
    rng.shuffle(words)
    left = max(1, round(share * len(text.words)))
    for word in words:
        if found := usable(lexicon().synonyms_of(word.text, part_of_speech(text, word)), word):
            text, left = text.replace(word, rng.choice(found)), left - 1
            if not left:
                break
    return text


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
