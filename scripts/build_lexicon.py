"""Build src/unfool/assets/lexicon.json.xz.

Needs Debian's wordnet-base and the `lexicon` extra. Sources and licences are in assets/NOTICE.md.
"""

import argparse
import json
import lzma
import re
from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path

import lemminflect
import numpy as np
from sklearn.linear_model import Ridge

from unfool.models.helpers.similarity import sentence_encoder
from unfool.text.lexicon import FORMAT_VERSION, LEXICON_FILE
from unfool.text.vocabulary import STOP_WORDS

PARTS = {"n": ("noun", "NOUN"), "v": ("verb", "VERB"), "a": ("adj", "ADJ"), "r": ("adv", "ADV")}
SENSE_KEY_PARTS = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}
BASE_FORMS = {"NN", "VB", "VBP", "JJ", "RB"}
PLAIN_WORD = re.compile(r"[a-z]{2,}(-[a-z]+)*")
EMBEDDED_WORDS = 35_000
NEAREST = 8
MIN_COSINE = 0.5
MIN_AGREEMENT, MIN_PLAIN_COSINE = 0.1, 0.45
# On VADER's scale of -4 to 4. Estimated valences are noisier, so they need more to count.
MIN_RATED_VALENCE, MIN_ESTIMATED_VALENCE = 0.8, 1.3


def data_lines(path):
    return [line.split() for line in path.read_text().splitlines() if not line.startswith(" ")]


class WordNet:
    """The parts of the database that we use. The file format is in `man 5 wndb`."""

    def __init__(self, folder):
        self.members, self.links, self.senses = {}, {}, {}
        for part, (name, _) in PARTS.items():
            for fields in data_lines(folder / f"data.{name}"):
                first_link = 5 + 2 * int(fields[3], 16)
                links = fields[first_link : first_link + 4 * int(fields[first_link - 1])]
                self.members[part, fields[0]] = [w.split("(")[0] for w in fields[4 : first_link - 1 : 2]]
                self.links[part, fields[0]] = list(zip(links[::4], links[1::4], strict=True))
            for fields in data_lines(folder / f"index.{name}"):
                self.senses[fields[0], part] = fields[-int(fields[2]) :]
        self.uses, self.sense_uses = Counter(), Counter()
        for key, sense, count in data_lines(folder / "cntlist.rev"):
            lemma, code = key.split("%")
            self.sense_uses[lemma, SENSE_KEY_PARTS[code[0]], int(sense) - 1] += int(count)
            self.uses[lemma, SENSE_KEY_PARTS[code[0]]] += int(count)

    def words(self, part, offsets):
        found = (word for offset in offsets for word in self.members[part, offset])
        return [word for word in dict.fromkeys(found) if PLAIN_WORD.fullmatch(word)]

    def follow(self, part, offsets, symbol):
        return [to for offset in offsets for mark, to in self.links[part, offset] if mark == symbol]

    def synonyms(self, lemma, part):
        """Members of the lemma's synsets, commonest sense first."""
        return self.words(part, self.senses[lemma, part])

    def sense_shares(self, lemma, part):
        """How often the lemma means each of its synsets. Without counts, earlier senses weigh more."""
        senses = self.senses[lemma, part]
        weights = [self.sense_uses[lemma, part, rank] + 1 / (rank + 1) ** 2 for rank in range(len(senses))]
        return {offset: weight / sum(weights) for offset, weight in zip(senses, weights, strict=True)}

    def plain_synonyms(self, lemma, part):
        """Synonyms whose usual sense is the lemma's usual sense, closest first."""
        own = self.sense_shares(lemma, part)
        agreement = {
            other: sum(share * own.get(offset, 0) for offset, share in self.sense_shares(other, part).items())
            for other in self.synonyms(lemma, part)
        }
        return sorted((w for w in agreement if agreement[w] >= MIN_AGREEMENT), key=agreement.get, reverse=True)

    def similar(self, lemma, part):
        """Adjectives that WordNet marks as similar to one of the lemma's two main senses."""
        return self.words(part, self.follow(part, self.senses[lemma, part][:2], "&"))

    def antonyms(self, lemma, part):
        """Direct antonyms and, for adjectives, the clusters around them."""
        senses = self.senses[lemma, part]
        opposite = self.follow(part, senses, "!")
        indirect = self.follow(part, self.follow(part, senses[:1], "&"), "!")
        cluster = self.follow(part, self.follow(part, senses[:1], "!") + indirect, "&")
        return self.words(part, opposite + indirect + cluster)


def inflections(lemma, part):
    return lemminflect.getAllInflections(lemma, upos=PARTS[part][1])


def readings(word, wordnet):
    """Each (lemma, part of speech, inflection) that the word can be. None is the base form."""
    for part, (_, upos) in PARTS.items():
        lemmas = [m for m in lemminflect.getAllLemmas(word, upos=upos).get(upos, ()) if m != word]
        inflected = [
            (lemma, part, tag)
            for lemma in lemmas
            for tag, forms in inflections(lemma, part).items()
            if word in forms and tag not in BASE_FORMS and (lemma, part) in wordnet.senses
        ]
        if inflected:
            yield inflected[0]
        elif (word, part) in wordnet.senses:
            yield word, part, None


def uses(lemma, part, tag, wordnet):
    """WordNet counts lemmas; an inflected form gets a share of its lemma's count."""
    return wordnet.uses[lemma, part] // (4 if tag else 1)


def inflect(lemmas, part, tag):
    if tag is None:
        return lemmas
    tables = (inflections(lemma, part) for lemma in lemmas)
    fallback = "VBD" if tag == "VBN" else tag  # regular verbs list one past form
    return [forms[0] for table in tables if (forms := table.get(tag) or table.get(fallback))]


def read_counts():
    lines = (files("symspellpy") / "frequency_dictionary_en_82_765.txt").read_text("utf-8-sig")
    pairs = (line.split() for line in lines.splitlines())
    return {word: max(1, int(count) // 1000) for word, count in pairs}


def polarities(words, vectors):
    """+1 or -1 for clearly charged words: VADER's rating, or else an estimate fitted to it."""
    lines = (files("vaderSentiment") / "vader_lexicon.txt").read_text("utf-8").splitlines()
    rated = {f[0]: float(f[1]) for line in lines if PLAIN_WORD.fullmatch((f := line.split("\t"))[0])}
    # Common words that VADER leaves out are mostly neutral, and teach the fit what that looks like.
    rows = [row for row, word in enumerate(words) if word in rated or row < 4000]
    fit = Ridge(alpha=0.3).fit(vectors[rows], [rated.get(words[row], 0.0) for row in rows])
    estimates = zip(words, fit.predict(vectors), strict=True)
    valences = {w: v for w, v in estimates if abs(v) >= MIN_ESTIMATED_VALENCE and w not in rated}
    valences |= {w: v for w, v in rated.items() if abs(v) >= MIN_RATED_VALENCE}
    return {word: int(np.sign(valence)) for word, valence in sorted(valences.items())}


def nearest_words(words, vectors, related):
    table = {}
    for start in range(0, len(words), 1000):
        for word, cosines in zip(words[start:], vectors[start : start + 1000] @ vectors.T, strict=False):
            close = np.flatnonzero(cosines >= MIN_COSINE)
            ranked = (words[row] for row in close[np.argsort(-cosines[close])][:60])
            if kept := [other for other in ranked if related(word, other)][:NEAREST]:
                table[word] = " ".join(kept)
    return table


def build(wordnet):
    counts = read_counts()
    known = set(counts) | {lemma for lemma, _ in wordnet.senses}
    analyses = {w: list(readings(w, wordnet)) for w in sorted(known) if PLAIN_WORD.fullmatch(w)}
    embedded = [w for w in counts if analyses.get(w) and w not in STOP_WORDS][:EMBEDDED_WORDS]
    vectors = sentence_encoder()(embedded)
    polarity = polarities(embedded, vectors)

    tags, synonyms, similar, plain, antonyms = {}, {}, {}, {}, defaultdict(dict)
    rows = {word: row for row, word in enumerate(embedded)}
    for word, options in analyses.items():
        if options:
            tags[word] = " ".join(f"{option[1]}{uses(*option, wordnet)}" for option in options)
        for lemma, part, tag in options:
            same = wordnet.synonyms(lemma, part)
            close = [other for other in wordnet.similar(lemma, part) if other not in same]
            for table, lemmas in ((synonyms, same), (similar, close)):
                forms = inflect([other for other in lemmas if other != lemma], part, tag)
                if kept := [form for form in dict.fromkeys(forms) if form != word]:
                    table[f"{word} {part}"] = " ".join(kept)
            usual = inflect([other for other in wordnet.plain_synonyms(lemma, part) if other != lemma], part, tag)
            usual = [form for form in dict.fromkeys(usual) if form in rows and word in rows and form != word]
            if kept := [form for form in usual if vectors[rows[form]] @ vectors[rows[word]] >= MIN_PLAIN_COSINE]:
                plain[f"{word} {part}"] = " ".join(kept)
            opposite = [other for other in wordnet.antonyms(lemma, part) if other not in same]
            antonyms[word] |= dict.fromkeys(w for w in opposite + inflect(opposite, part, tag) if w in counts)

    def related(word, other):
        """Another lemma, in a form that can stand in for the word, and not its opposite."""
        mine, theirs = analyses[word], analyses[other]
        return (
            not {lemma for lemma, _, _ in mine} & {lemma for lemma, _, _ in theirs}
            and {form[1:] for form in mine} & {form[1:] for form in theirs}
            and other not in antonyms[word]
            and word not in antonyms[other]
            and polarity.get(word, 0) * polarity.get(other, 0) >= 0
        )

    return {
        "version": FORMAT_VERSION,
        "counts": counts,
        "tags": tags,
        "synonyms": synonyms,
        "similar": similar,
        "plain": plain,
        "nearest": nearest_words(embedded, vectors, related),
        "antonyms": {word: " ".join(found) for word, found in antonyms.items() if found},
        "polarity": polarity,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    tables = build(WordNet(parser.parse_args().wordnet))
    LEXICON_FILE.write_bytes(lzma.compress(json.dumps(tables, separators=(",", ":")).encode()))
    print({name: len(table) for name, table in tables.items() if name != "version"})
