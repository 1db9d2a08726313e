"""Training the anomaly detector on clean against attacked text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

import torch
from rapidfuzz.distance import Indel
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as surprise

from unfool.data.detection import Sample
from unfool.defenses.detector import Detector
from unfool.defenses.windows import Window
from unfool.edits.tampering import Mix, tamper
from unfool.errors import UnfoolError
from unfool.models.scheduler import Steps, run_in_order
from unfool.progress import track
from unfool.text.spans import Text
from unfool.text.units import DISGUISE, ODD_CASE, Unit, read_units
from unfool.training.fit import Schedule, fit
from unfool.training.workshop import Workshop

ADAPTING = Schedule(1, 1e-5, rank=16)
"""For a detector that is already trained."""

_WORD_WEIGHT = 0.5  # of each word's loss, against the text's
_REWRITTEN = 0.6  # with a larger share of new units, a text was rewritten and no single word is to blame


class Lesson(NamedTuple):
    window: Window
    attacked: bool
    tampered: list[bool] | None  # for each unit, where that is known


def lessons(detector: Detector, sample: Sample) -> Iterator[Lesson]:
    """A sample's windows. Beside its original, an attacked text shows which words and windows were changed."""
    windows = list(detector.windows(sample.text))
    changed: set[Unit] = set()
    if sample.attacked and sample.original is not None:
        old, new = read_units(sample.original), read_units(sample.text)
        for step in Indel.opcodes([u.spelling for u in old], [u.spelling for u in new]):
            changed.update(new[step.dest_start : step.dest_end] if step.tag != "equal" else ())
        marked = {(unit.spelling, unit.mark) for unit in old}
        changed.update(
            unit for unit in new if unit.mark in (ODD_CASE, DISGUISE) and (unit.spelling, unit.mark) not in marked
        )
        by_word = len(changed) <= max(3, _REWRITTEN * len(new)) and not sample.rewritten
    else:
        by_word = not sample.attacked
    for window in (window for window in windows if window.is_english):
        tampered = [unit in changed for unit in window.units]
        if not by_word:
            yield Lesson(window, True, None)
        elif any(tampered) or not sample.attacked:
            yield Lesson(window, sample.attacked, tampered)


def passages(detector: Detector, texts: Iterable[str]) -> list[str]:
    """The texts, with long ones cut where the detector cuts them."""
    return [text[w.units[0].start : w.units[-1].end] for text in texts for w in detector.windows(text) if w.is_english]


def randomly_edited(clean: Sequence[str], count: int, mix: Mix, seed: int) -> list[Sample]:
    """`count` samples of the clean texts, half of them with random edits."""

    def make(number: int, original: str) -> Steps[Sample]:
        rng = Random(f"{seed} {number}")
        if rng.random() < 0.5:
            return Sample(original, False)
        edited = yield from tamper(Text.of(original), mix, rng)
        return Sample(edited.string, bool(edited.edits), original)

    originals = list(islice(cycle(Random(seed).sample(clean, len(clean))), count))
    made = run_in_order((make(*numbered) for numbered in enumerate(originals)), window=256)
    return list(track(made, "random edits", len(originals)))


def train_detector(
    detector: Detector, samples: Iterable[Sample], schedule: Schedule, workshop: Workshop | None = None
) -> Detector:
    taught = [lesson for sample in samples for lesson in lessons(detector, sample)]
    if len({lesson.attacked for lesson in taught}) < 2:
        raise UnfoolError("A detector needs both clean and attacked English texts to learn from. Give more rows.")

    def loss(logits: Tensor, indices: list[int]) -> Tensor:
        batch = [taught[index] for index in indices]
        evidence, words, tampered = [], [logits[:0, 1]], []
        for lesson, outputs in zip(batch, logits.split([len(one.window.tokens.ids) for one in batch]), strict=True):
            evidence.append(outputs[detector.witnesses(lesson.window), 0].logsumexp(0))
            if lesson.tampered and detector.tuning.reads_words:
                words.append(outputs[lesson.window.positions, 1])
                tampered += lesson.tampered
        by_text = surprise(torch.stack(evidence), logits.new_tensor([one.attacked for one in batch]), reduction="sum")
        return by_text + _WORD_WEIGHT * surprise(torch.cat(words), logits.new_tensor(tampered), reduction="sum")

    network = fit(detector.network, [lesson.window.tokens for lesson in taught], loss, schedule, "detector", workshop)
    return Detector(network, detector.tuning)
