"""Adverbs that leave a statement's verdict as it is (Wang et al., section IV-B)."""

from itertools import pairwise
from random import Random

from unfool.text import vocabulary as closed
from unfool.text.spans import Span, Text
from unfool.text.tagging import usual_part

ADVERBS = ("actually", "basically", "essentially", "generally", "really", "simply", "ultimately", "certainly")
_OPENINGS = ("Actually", "Basically", "Essentially", "Overall", "Frankly", "Ultimately")
_LINKS = frozenset(["am", "is", "are", "was", "were", "it's", "that's", "he's", "she's", "there's", "i'm", "they're"])
_BEFORE_VERBS = (closed.SUBJECTS | closed.MODALS) - {"to", "ca", "wo"}
_WORDS_PER_ADVERB = 20


def _takes_adverb(text: Text, before: Span, word: Span) -> bool:
    """Whether one fits between two words: before a verb that follows its subject, or after a form of `be`."""
    first, second = closed.normal_form(before.text), closed.normal_form(word.text)
    if closed.count_negations(second) or usual_part(second) == "r" or second in closed.DEGREE_WORDS:
        return False
    between = text.original[before.end : word.start]
    if between == " 's ":
        return first in ("it", "that", "there", "he", "she")
    if between != " ":
        return False
    if first in _LINKS:
        return second not in closed.SUBJECTS and second != "there"
    after_subject = first in _BEFORE_VERBS or (usual_part(first) == "n" and second.endswith("s"))
    return after_subject and usual_part(second) == "v" and not second.endswith("ing")


def insert_adverbs(text: Text, rng: Random) -> Text:
    """Put an adverb before a verb, or at the opening of a text that shows none."""
    if not text.words:
        return text
    places = [word for before, word in pairwise(text.words) if _takes_adverb(text, before, word)]
    if not places:
        first, cased = text.words[0], not text.original.islower()
        opening = rng.choice(_OPENINGS)
        rest = first.text.lower() if closed.is_stop_word(first.text) and not first.text.startswith("I") else first.text
        return text.replace(first, f"{opening if cased else opening.lower()}, {rest}")
    chosen = rng.sample(places, min(len(places), 1 + len(text.words) // _WORDS_PER_ADVERB))
    case = str.upper if text.original.isupper() else str
    return text.replace_all({word: f"{case(rng.choice(ADVERBS))} {word.text}" for word in chosen})
