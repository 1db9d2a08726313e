"""Replacements that a language model proposes or prefers."""

import heapq
from collections.abc import Iterable, Sequence
from random import Random

from rapidfuzz.distance import DamerauLevenshtein

from unfool.edits.source import Source, replacements, surroundings
from unfool.edits.synonyms import related_words, same_part_of_speech, usable
from unfool.models.helpers.language import Place, Proposals
from unfool.models.scheduler import Model, Steps, ask
from unfool.text.grammar import is_name, with_articles_mended
from unfool.text.lexicon import lexicon
from unfool.text.spans import Span, Text
from unfool.text.tagging import part_of_speech, usual_part
from unfool.text.vocabulary import is_content_word, match_case, normal_form

_MASKED_REACH, _CAUSAL_REACH = 250, 30  # characters of context on each side
_WORDS_PER_FILL, _TRIES_PER_FILL, _BEST_FILLS = 30, 5, 2
_BEAM = 200  # combinations kept after each piece of a word


def _real_words(spellings: Iterable[str]) -> list[str]:
    """Leave out special tokens, punctuation, loose endings and glued non-words."""
    words = (spelling.lstrip("Ġ▁").lower() for spelling in spellings)
    return [word for word in dict.fromkeys(words) if word.isalpha() and len(word) > 1 and lexicon().knows(word)]


def _combine(proposals: Proposals) -> list[str]:
    """The likeliest ways to spell a word from one proposal for each of its pieces."""
    beam = proposals[0] if proposals else []
    for pieces in proposals[1:]:
        endings = [(piece[2:], score) for piece, score in pieces if piece.startswith("##")]
        joined = ((start + end, first + second) for start, first in beam for end, second in endings)
        beam = heapq.nlargest(_BEAM, joined, key=lambda entry: entry[1])
    return [spelling for spelling, _ in beam]


def masked_fills(model: Model, limit: int, same_part: bool = False) -> Source:
    """What a masked LM puts in the word's place without seeing it (Garg and Ramakrishnan 2020)."""

    def offer(text: Text, word: Span, rng: Random) -> Steps[list[str]]:
        (proposals,) = yield from ask(model, [_masked(text, word)])
        found = usable(_real_words(_combine(proposals)), word)[:limit]
        return same_part_of_speech(found, text, word) if same_part else found

    return offer


def unmasked_fills(model: Model, limit: int) -> Source:
    """What a masked LM puts in the word's place while seeing it (Li et al. 2020).

    Most combinations of several pieces are not words, so masked fills make up the number.
    """
    masked = masked_fills(model, limit)

    def offer(text: Text, word: Span, rng: Random) -> Steps[list[str]]:
        before, after = surroundings(text, word, _MASKED_REACH)
        (proposals,) = yield from ask(model, [Place(before, word.text, after)])
        found = usable(_real_words(_combine(proposals)), word)
        if len(proposals) > 1 and len(found) < limit:
            found += yield from replacements(masked, text, word, rng)
        return list(dict.fromkeys(found))[:limit]

    return offer


def most_fluent(source: Source, model: Model, limit: int) -> Source:
    """The source's replacements that a causal LM finds least surprising in their context."""

    def offer(text: Text, word: Span, rng: Random) -> Steps[list[str]]:
        found = yield from replacements(source, text, word, rng)
        if len(found) <= limit:
            return found
        before, after = surroundings(text, word, _CAUSAL_REACH)
        scores = yield from ask(model, [before + new + after for new in found])
        return [new for _, new in sorted(zip((score[0] for score in scores), found, strict=True))][:limit]

    return offer


def _masked(text: Text, word: Span) -> Place:
    before, after = surroundings(text, word, _MASKED_REACH)
    return Place(before, None, after)


def fill_at_random(text: Text, rng: Random, model: Model) -> Steps[Text]:
    """Mask a word, and take one of the masked LM's proposals for it (Wang et al., section IV-B).

    A masked LM cannot know what it hid, so words are tried until it proposes something related.
    Failing that, a noun or verb with no clear charge takes its best proposal.
    """
    polarity, present = lexicon().polarity_of, {normal_form(word.text) for word in text.words}
    words = [w for at, w in enumerate(text.words) if is_content_word(w.text) and not is_name(text, at)]
    wanted, edits, spare = 1 + len(text.words) // _WORDS_PER_FILL, {}, {}
    for word in rng.sample(words, min(len(words), _TRIES_PER_FILL * wanted)):
        (proposals,) = yield from ask(model, [_masked(text, word)])
        old, part = normal_form(word.text), part_of_speech(text, word)
        found = [n for n in usable(_real_words(_combine(proposals)), word) if usual_part(n) == part != ""]
        found, related = [new for new in found if normal_form(new) not in present], related_words(old)
        if close := [new for new in found if normal_form(new) in related and new.lower()[:3] != old[:3]]:
            edits[word] = rng.choice(close[:_BEST_FILLS])
            if len(edits) == wanted:
                break
        elif found and part in "nv" and not polarity(old) and not polarity(found[0]):
            spare = {word: found[0]}
    return with_articles_mended(text, edits or spare)


def restore_words(text: Text, words: Sequence[Span], model: Model) -> Steps[Text]:
    """Put in each word's place what its context asks for, favouring a proposal that it could be an edit of."""
    edits = dict(text.edits)
    for word, proposals in zip(words, (yield from ask(model, [_masked(text, word) for word in words])), strict=True):
        old, found = normal_form(word.text), _real_words(_combine(proposals))
        related = related_words(old)
        sources = [new for new in found if new in related or DamerauLevenshtein.distance(old, new) < 2]
        if best := sources or [new for new in usable(found, word) if is_content_word(new)]:
            edits[word] = match_case(best[0], word.text)
    return text.replace_all(edits)
