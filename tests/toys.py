"""Toy data and victims whose answers are known exactly."""

import random
import re
from pathlib import Path

import numpy as np

import unfool

TOY = f"{Path(__file__)}:keyword_model"
POSITIVE = ["great", "superb", "charming", "lovely", "clever"]
NEGATIVE = ["awful", "dull", "dreadful", "tedious", "clumsy"]
NOUNS = ["film", "story", "music", "cast", "ending", "script"]


def reviews(count, seed=0):
    rng = random.Random(seed)

    def review(words):
        one, other = rng.sample(NOUNS, 2)
        return f"The {one} was really {rng.choice(words)}, and it is a {rng.choice(words)} {other}."

    return [
        {"text": review(POSITIVE), "label": "positive"} if row % 2 else {"text": review(NEGATIVE), "label": "negative"}
        for row in range(count)
    ]


def questions(count, seed=0, padding=0):
    """The answer is the one charged word."""
    rng = random.Random(seed)

    def one():
        noun, answer = rng.choice(NOUNS), rng.choice(POSITIVE + NEGATIVE)
        before, after = (" ".join(rng.choices(NOUNS, k=rng.randint(1, 6) + more)) for more in (padding, 0))
        return {
            "context": f"{before} was {answer} and {after}.",
            "question": f"How was the {noun}?",
            "answers": [answer],
        }

    return [one() for _ in range(count)]


def keyword_model(texts):
    """Counts charged words; with none, it leans positive. Of a pair it reads the second text."""
    words = [re.findall(r"\w+", (text if isinstance(text, str) else text[1]).lower()) for text in texts]
    logits = np.array([0.5 + 2 * sum((w in POSITIVE) - (w in NEGATIVE) for w in row) for row in words])
    return [{"negative": 1 - p, "positive": p} for p in 1 / (1 + np.exp(-logits))]


class Recording:
    """Wraps a victim and keeps every call."""

    def __init__(self, model=keyword_model):
        self.model, self.calls = model, []

    def __call__(self, texts):
        self.calls.append(texts)
        return self.model(texts)

    @property
    def texts(self):
        return [text for call in self.calls for text in call]


def rows(*texts, label="negative"):
    return [{"text": text, "label": label} for text in texts]


def records(*args, **options):
    return list(unfool.audit(*args, **options).records())


def finish(steps):
    """Run one search to its result."""
    from unfool.models.scheduler import run_pooled

    (result,) = run_pooled([steps])
    return result
