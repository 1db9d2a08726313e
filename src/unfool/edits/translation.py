"""Back translation: into another language and home again (Wang et al., section IV-B)."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from random import Random

import regex

from unfool.edits.paraphrases import in_place_of, sentences
from unfool.edits.synonyms import readable_synonyms, related_words, same_part_of_speech, usable
from unfool.models.helpers.generation import Cue, Seq2Seq
from unfool.models.scheduler import Model, Steps, ask
from unfool.text.grammar import with_articles_mended
from unfool.text.lexicon import lexicon
from unfool.text.spans import Span, Text, find_words
from unfool.text.spelling import count_words
from unfool.text.usage import usage
from unfool.text.vocabulary import SUBJECTS, count_negations, is_content_word, normal_form

_PIVOTS = ("French", "German", "Romanian")  # that the T5 family was taught
_ROUNDS, _GROWTH = 3, 1.4
_MIN_SIMILARITY = 0.91
_PERSONS = SUBJECTS | {"his", "her", "my", "your", "their", "i'm", "he's", "she's", "what"}
# Small translators lose their way in long sentences, and short pieces are also quicker to write.
_BREAK = regex.compile(r" ?[,;:()] ?| -+ | ?\.{3} ?|[ .!?]+$| (?=(?:but|because|while|which|that|and|when|if) )")
_ENDINGS = ("ing", "ed", "s")
_SHORTEST = 4  # words


def _clauses(sentence: Span) -> list[Span]:
    clauses, start, text = [], 0, sentence.text
    for end, following in [*(match.span() for match in _BREAK.finditer(text)), (len(text), len(text))]:
        if len(words := find_words(text[start:end])) >= (_SHORTEST if following < len(text) else 1):
            start += words[0].start
            clauses.append(Span(sentence.start + start, sentence.start + end, text[start:end]))
            start = following
    return clauses


def _translated(
    texts: Sequence[str], source: str, target: str, model: Seq2Seq, avoided: Iterable[str] = repeat("")
) -> Steps[list[str]]:
    prompts = [f"translate {source} to {target}: {text}" if model.takes_instructions else text for text in texts]
    orders = [(one, Cue(growth=_GROWTH, avoided=word)) for one, word in zip(prompts, avoided, strict=False)]
    return (yield from ask(model.write, orders))


def _word_to_avoid(clause: Span, rng: Random) -> str:
    """Left to itself, a translator often brings a clause home word for word. Familiar words have stand-ins."""
    words = [word for word in count_words([clause.text]) if is_content_word(word) and usage().is_common(word)]
    likely = [word for word in words if readable_synonyms(word)] or [word for word in words if related_words(word)]
    return rng.choice(likely or [""])


def _is_whole(old: str, new: str) -> bool:
    """Other words, with none of a small translator's faults: dropped, repeated or foreign words, or lost plurals."""
    before, after = count_words([old]), count_words([new])
    charge_before, charge_after = ({lexicon().polarity_of(word) for word in words} - {0} for words in (before, after))
    return (
        bool(after.keys() - before.keys())
        and all(word in before or (usage().is_common(word) and word not in _PERSONS) for word in after)
        and all(count <= max(1, before.get(word, 0)) or word == "the" for word, count in after.items())
        and not any(f"{word}s" in before for word in after.keys() - before.keys())
        and 0.7 < sum(after.values()) / sum(before.values()) < 1.6
        and (count_negations(old), charge_before) == (count_negations(new), charge_after)
    )


def _salvaged(text: Text, clause: Span, written: str) -> dict[Span, str]:
    """From a garbled clause, the words that came home as other words of like meaning."""
    before, after = count_words([clause.text]), count_words([written])
    edits: dict[Span, str] = {}
    gained = [word for word in after if word not in before]
    for word in text.words:
        old = normal_form(word.text)
        if clause.start <= word.start < clause.end and old not in after and is_content_word(old):
            related = (new for new in gained if new in related_words(old) and new[:3] != old[:3])
            found = usable((new for new in related if all(new.endswith(e) == old.endswith(e) for e in _ENDINGS)), word)
            edits.update((word, new) for new in same_part_of_speech(found, text, word)[:1])
    return edits


def back_translate(text: Text, rng: Random, there: Seq2Seq, back: Seq2Seq, encoder: Model) -> Steps[Text]:
    """Clause by clause, by way of a random language. If nothing usable comes home changed, another is tried."""
    clauses = [clause for sentence in sentences(text, text.words) for clause in _clauses(sentence)]
    abroad: dict[str, list[str]] = {}  # the way out is the same in every round
    for pivot in _ROUNDS * rng.sample(_PIVOTS, len(_PIVOTS)):
        if pivot not in abroad:
            abroad[pivot] = yield from _translated([clause.text for clause in clauses], "English", pivot, there)
        avoided = [_word_to_avoid(clause, rng) for clause in clauses]
        home = [one.rstrip(" .") for one in (yield from _translated(abroad[pivot], pivot, "English", back, avoided))]
        vectors = yield from ask(encoder, [*(clause.text for clause in clauses), *home])
        edits = {}
        for clause, written, old, new in zip(clauses, home, vectors, vectors[len(clauses) :], strict=False):
            if old @ new >= _MIN_SIMILARITY and _is_whole(clause.text, written):
                edits[clause] = in_place_of(clause, [written])[0]
            else:
                edits |= _salvaged(text, clause, written)
        if edits:
            return with_articles_mended(text, edits)
    return text
