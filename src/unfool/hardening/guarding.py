"""Building guard: train against edits, then hold back as far as clean accuracy needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

import numpy as np

from unfool.data.rows import Row
from unfool.defenses.folder import as_served
from unfool.defenses.guard import UNSURE_SHARE, guard, margins
from unfool.defenses.parts import Parts
from unfool.defenses.reader import Reader
from unfool.errors import UnfoolError
from unfool.evaluation.predictions import in_chunks, shares_right
from unfool.hardening.options import Hardening
from unfool.hardening.rivals import rivals_behind
from unfool.models.engine.network import Network
from unfool.models.victims.transformer import from_network
from unfool.text.spans import Input, as_input, editable_field, premise_of
from unfool.training.blending import shrink
from unfool.training.fit import Schedule, teach
from unfool.training.sparring import Sparring
from unfool.training.workshop import Workshop

_SAMPLES_PER_ROW, _MOST_SAMPLES = 3, 21_000
_LONG_SHARE, _LONG, _SHORT = 0.25, 48, (4, 12)  # words


class Strength(NamedTuple):
    training: float  # the share that is kept
    boldness: float = 0.0
    without: tuple[str, ...] = ()
    room: float = 1.0  # the share of the allowance that it may use


# From the most robust to the most like the original model.
_STRENGTHS = (
    Strength(1, room=0.5),  # it gains too little to be worth a loss that new rows may show to be larger
    Strength(1, -0.7),
    Strength(0.75),
    Strength(0.75, -0.7),
    Strength(0.5),
    Strength(0.5, -1),
    Strength(0.25, -1),
    Strength(0, -1),
    Strength(0, -2.5),
    Strength(0, without=("voting",)),
    Strength(0, without=("voting", "restoring")),
    Strength(0, without=("voting", "restoring", "spelling")),
)


def _passages(rows: Sequence[Row], count: int, rng: Random) -> Iterator[tuple[Input, int | None]]:
    """Rows with their labels, and stretches of rows, which have none.

    A model is sure of whole rows that it was trained on. On stretches it shows what each word means to it.
    """
    for row in islice(cycle(rng.sample(rows, len(rows))), count):
        words = editable_field(row.input).split()
        size = _LONG if rng.random() < _LONG_SHARE else rng.randint(*_SHORT)
        if len(words) <= size:
            yield row.input, row.label
        else:
            start = rng.randint(0, len(words) - size)
            yield as_input(" ".join(words[start : start + size]), premise_of(row.input)), None


def sparred(parts: Parts, rows: Sequence[Row], options: Hardening, workshop: Workshop) -> Network | None:
    """A trained copy of the classifier's network; None if it is not to be trained, or cannot be."""
    victim, read = parts.classifier, Reader(parts.speller, options.without)
    if not (victim.network and victim.gradients and options.epochs) or "training" in options.without:
        return None
    count = min(_MOST_SAMPLES, _SAMPLES_PER_ROW * len(rows))
    written, known = zip(*_passages(rows, count, Random(options.seed)), strict=True)
    before = np.array(list(in_chunks(victim.fast, written, "asking the model")))
    labels = [int(scores.argmax()) if label is None else label for label, scores in zip(known, before, strict=True)]
    network, inputs = victim.network.copy(), list(map(read, written))
    lesson = Sparring(network, inputs, labels, before, rivals_behind(read))
    lengths = [len(text.ids) for text in network.tokenize(inputs)]
    return teach(
        network, lengths, lesson, Schedule(options.epochs, 7e-5, rank=32, seed=options.seed), "training", workshop
    )


def within_allowance(
    parts: Parts, tuned: Network | None, rows: Sequence[Row], before: np.ndarray, options: Hardening
) -> tuple[Parts, float, np.ndarray]:
    """The strongest guard that keeps accuracy and every recall on the rows, which were right `before` or not.

    Also returns the share of the training that it keeps, and how often it gets each row right.
    """
    victim, labels, kept = parts.classifier, np.array([row.label for row in rows]), 1.0
    for strength in (strength for strength in _STRENGTHS if tuned or strength.training in (0, 1)):
        classifier = victim
        if tuned and victim.network and strength.training:
            shrink(tuned, victim.network, strength.training / kept)
            classifier, kept = from_network(tuned, victim.name, victim.labels), strength.training
        given_up = ["training"] if tuned and not strength.training else []
        without = tuple(dict.fromkeys([*options.without, *given_up, *strength.without]))
        classifier, read = as_served(classifier), Reader(parts.speller, without)
        leads = margins(np.array(list(in_chunks(classifier.exact, [read(row.input) for row in rows], "calibrating"))))
        unsure_below = float(np.quantile(leads, UNSURE_SHARE))
        settled = replace(parts.guarding, unsure_below=unsure_below, boldness=strength.boldness, without=without)
        candidate = replace(parts, classifier=classifier, guarding=settled)
        after = shares_right(guard(candidate), rows, options.seed)
        falls = {name: (before - after)[labels == at].mean() for at, name in enumerate(victim.labels) if at in labels}
        keeps_accuracy = (before - after).mean() <= strength.room * options.allowance + 1e-9
        if keeps_accuracy and max(falls.values()) <= options.recall_allowance + 1e-9:
            return candidate, strength.training if tuned else 0.0, after
    worst = max(falls, key=falls.__getitem__)
    raise UnfoolError(
        f"Even at its mildest, guard costs {(before - after).mean():.1%} of clean accuracy and {falls[worst]:.1%} of "
        f"the recall of {worst}, on {len(rows):,} rows, so nothing was saved. Give more --validation rows, "
        "or raise --allowance and --recall-allowance."
    )
