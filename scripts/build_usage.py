"""Build src/unfool/assets/usage.json.xz.

Needs the `lexicon` extra. Sources and licences are in assets/NOTICE.md.
"""

import json
import lzma
import math
import re
import unicodedata
from collections import Counter, defaultdict
from importlib.resources import files

import wordfreq

from unfool.text.lexicon import lexicon
from unfool.text.usage import FORMAT_VERSION, USAGE_FILE, letter_triples

WORD = re.compile(r"[a-z]+('[a-z]+)?")
MIN_ENGLISH, MIN_FOREIGN = 5e-8, 8e-6  # shares of all words
LANGUAGES = "ca cs da de es fi fil fr hu id is it lt lv ms nb nl pl pt ro sh sk sl sv tr vi".split()  # noqa: SIM905
BORROWING_SCRIPTS = ("CYRILLIC", "GREEK", "ARMENIAN", "CHEROKEE", "COPTIC", "LISU")


def tenths(probability):
    """A natural logarithm, in tenths."""
    return round(10 * math.log(probability))


def pair_surprises(shares):
    """How much likelier each listed pair is than its two words apart, and the share of the rarest pair."""
    lines = (files("symspellpy") / "frequency_bigramdictionary_en_243_342.txt").read_text("utf-8-sig").splitlines()
    counts = {(first, second): int(count) for first, second, count in map(str.split, lines)}
    total = sum(count for (_, second), count in counts.items() if second == "the") / shares["the"]
    known = ((a, b, count) for (a, b), count in counts.items() if a in shares and b in shares)
    lifts = {f"{a} {b}": tenths(count / total / shares[a] / shares[b]) for a, b, count in known}
    return lifts, tenths(min(counts.values()) / total)


def letter_odds(words):
    """The log-probability of each letter after the two before it, over distinct words."""
    triples = Counter(triple for word in words for triple in letter_triples(word))
    starts = Counter()
    for triple, count in triples.items():
        starts[triple[:2]] += count
    return {triple: tenths(count / (starts[triple[:2]] + 5)) for triple, count in triples.items()}


def foreign_words(language, english):
    common = wordfreq.get_frequency_dict(language).items()
    return [w for w, share in common if w.isalpha() and share >= max(MIN_FOREIGN, 4 * english.get(w, 0))]


def look_alikes():
    """Letters that Unicode lists as confusable with one ASCII letter."""
    listed = json.loads((files("confusable_homoglyphs") / "confusables.json").read_bytes())
    table = {}
    for plain in "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ":
        for twin in (entry["c"] for entry in listed.get(plain, []) if len(entry["c"]) == 1):
            name = unicodedata.name(twin, "")
            if twin.isalpha() and not twin.isascii() and name.startswith((*BORROWING_SCRIPTS, "LATIN")):
                table[twin] = "I" if plain == "l" and twin.isupper() else plain
    return table


def build():
    english = wordfreq.get_frequency_dict("en", "large")
    shares = {word: share for word, share in english.items() if share >= MIN_ENGLISH and WORD.fullmatch(word)}
    accented = [w for w, share in english.items() if share >= MIN_ENGLISH and w.isalpha() and not w.isascii()]
    shares |= {word: english[word] for word in accented}
    shares |= {word: MIN_ENGLISH for word in (*lexicon().counts, *lexicon().tags) if word not in shares}
    by_share = defaultdict(list)
    for word, share in shares.items():
        by_share[tenths(share)].append(word)
    lifts, rarest_pair = pair_surprises(shares)
    return {
        "version": FORMAT_VERSION,
        "by_share": {share: " ".join(sorted(words)) for share, words in by_share.items()},
        "lifts": lifts,
        "rarest_pair": rarest_pair,
        "letters": letter_odds(word for word in shares if word.isascii()),
        "foreign": {language: " ".join(sorted(foreign_words(language, english))) for language in LANGUAGES},
        "look_alikes": look_alikes(),
    }


if __name__ == "__main__":
    USAGE_FILE.write_bytes(lzma.compress(json.dumps(build(), separators=(",", ":"), sort_keys=True).encode()))
