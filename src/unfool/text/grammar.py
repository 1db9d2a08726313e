"""The little grammar that keeps a random edit readable."""

from collections.abc import Mapping
from itertools import pairwise

import regex

from unfool.text.spans import Span, Text
from unfool.text.vocabulary import match_case, normal_form

_VOWEL_SOUND = regex.compile(r"(?i)hono|hones|hour|heir|(?!eu|uni[^mnd]|u[bkrst][aeiou]|one\b|once)[aeiou]")


def _gap(text: Text, index: int) -> str:
    """What stands between a word and the one before it."""
    return text.original[text.words[index - 1].end : text.words[index].start] if 0 < index < len(text.words) else ""


def neighbours(text: Text, index: int) -> tuple[str, str]:
    """The words on each side, in lower case; empty where more than a space parts them from this one."""
    before = text.words[index - 1].text if _gap(text, index).isspace() else ""
    after = text.words[index + 1].text if _gap(text, index + 1).isspace() else ""
    return normal_form(before), normal_form(after)


def is_name(text: Text, index: int) -> bool:
    """Capitalized in the middle of a sentence."""
    return text.words[index].text[0].isupper() and _gap(text, index) == " " and not text.original.isupper()


def with_articles_mended(text: Text, edits: Mapping[Span, str]) -> Text:
    """Make the edits, and make each `a` or `an` before one agree with it."""
    articles = {
        before: match_case("an" if _VOWEL_SOUND.match(edits[word]) else "a", before.text)
        for before, word in pairwise(text.words)
        if before.text in ("a", "an", "A", "An") and word in edits and word.start == before.end + 1
    }
    return text.replace_all({**edits, **articles})
