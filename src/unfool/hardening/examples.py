"""Attacking training rows, to learn from what breaks them."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from unfool.attacks.constraints import Constraint
from unfool.data.detection import REWRITING_ATTACKS, Sample
from unfool.data.rows import Row
from unfool.evaluation.attacker import attack_each
from unfool.evaluation.settings import Settings
from unfool.models.victims.classifier import Classifier
from unfool.text.spans import Input, as_input, editable_field, premise_of


class Example(NamedTuple):
    row: Row
    adversarial: str
    rewritten: bool

    @property
    def input(self) -> Input:
        return as_input(self.adversarial, premise_of(self.row.input))

    @property
    def samples(self) -> tuple[Sample, Sample]:
        """What a detector learns from it: the text before and after."""
        original = editable_field(self.row.input)
        return Sample(original, False), Sample(self.adversarial, True, original, self.rewritten)


def attack_rows(
    victim: Classifier,
    rows: Sequence[Row],
    attacks: Sequence[str],
    count: int,
    settings: Settings,
    constraints: Sequence[Constraint] = (),
) -> list[Example]:
    """Attack `count` rows in all. The attacks get different rows, as far as there are enough."""
    if not rows:
        return []
    shuffled = [row._replace(id=number) for number, row in enumerate(Random(settings.seed).sample(rows, len(rows)))]
    each = min(len(rows), max(1, count // len(attacks)))
    examples = []
    for turn, name in enumerate(attacks):
        share = [shuffled[(turn * each + index) % len(rows)] for index in range(each)]
        for record in sorted(attack_each(victim, share, name, settings, constraints), key=lambda record: record["id"]):
            if record["outcome"] == "broken":
                examples.append(Example(shuffled[record["id"]], record["adversarial"], name in REWRITING_ATTACKS))
    return examples
