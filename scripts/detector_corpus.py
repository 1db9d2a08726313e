"""The clean texts that the general detector learns from. ag_news is left out altogether."""

import gzip
import json
import re
from random import Random

VALIDATION_ROWS = 700


def column(data, name, field="text"):
    with gzip.open(data / f"{name}.jsonl.gz", "rt") as lines:
        return list(dict.fromkeys(json.loads(line)[field] for line in lines))


def letters(text):
    return re.sub("[^a-z]", "", text.lower())


def apart_from(texts, held_out):
    """Leave out what is held out, in any formatting. The two review sets cut some sentences differently."""
    kept, pieces = [], set()
    for text in map(letters, held_out):
        pieces.update([text], (text[at : at + 30] for at in range(len(text) - 29)))
    for text in texts:
        bare = letters(text)
        if pieces.isdisjoint([bare, *(bare[at : at + 30] for at in range(0, len(bare) - 29, 5))]):
            kept.append(text)
    return kept


def held_out_sentences(data):
    return [
        text for name in ("sst2", "mr") for split in ("validation", "test") for text in column(data, f"{name}/{split}")
    ]


def entailment(data, *names):
    return [text for name in names for field in ("premise", "hypothesis") for text in column(data, name, field)]


def clean_texts(data):
    """For each kind of text: what is trained on, and what is set aside to fix the operating point."""

    def split(texts, test=()):
        tested = set(map(letters, test))
        texts = list({letters(text): text for text in texts if letters(text) not in tested}.values())
        return texts[VALIDATION_ROWS:], texts[:VALIDATION_ROWS]

    def beside(texts, validation, test):
        held_out = set(map(letters, [*validation, *test]))
        return [t for t in texts if letters(t) not in held_out], Random(0).sample(validation, VALIDATION_ROWS)

    sentences = column(data, "sst2/train_sentences") + column(data, "mr/train")
    sentences = apart_from({letters(text): text for text in sentences}.values(), held_out_sentences(data))
    return {
        "review sentences": (sentences, column(data, "sst2/validation")),
        "reviews": split(column(data, "imdb/train")[:9000], column(data, "imdb/test")),
        "wikipedia": split(column(data, "squad/train", "context")),
        "questions": split(column(data, "squad/train", "question")),
        "mnli": beside(
            entailment(data, "mnli/train", "mnli/train_extra"),
            entailment(data, "mnli/validation_mismatched"),
            entailment(data, "mnli/validation_matched"),
        ),
        "snli": beside(
            entailment(data, "snli/train"), entailment(data, "snli/validation"), entailment(data, "snli/test")
        ),
        "messages": split(column(data, "sms_spam/train"), column(data, "sms_spam/test")),
        "tweets": beside(
            column(data, "offensive/train"), column(data, "offensive/validation"), column(data, "offensive/test")
        ),
    }


def varied(passages, rng):
    """The passages, some with no punctuation, as tokenized data sets have them, and some run into another."""
    for text in passages:
        if rng.random() < 0.05:
            text = f"{' '.join(rng.choice(passages).split()[: rng.randint(3, 9)])}{rng.choice(['', ' -', ':'])} {text}"
        if rng.random() < 0.12:
            text = re.sub(rng.choice([r"[^\w\s']", r"[^\w\s',!?]", r"[^\w\s]"]), " ", text)
        yield text
