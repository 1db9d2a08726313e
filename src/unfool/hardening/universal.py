"""Building the universal defense (Wang et al., section IV-C)."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random

from unfool.attacks.recipes import RECIPES, Kit
from unfool.data.rows import Row
from unfool.defenses.detector import DETECTOR_LABELS, Detector
from unfool.defenses.folder import load_hardened, save_universal
from unfool.defenses.universal import SUBSTITUTED_SHARE
from unfool.edits.synonyms import substitute_at_random
from unfool.errors import UnfoolError, require_choice
from unfool.evaluation.predictions import clean_accuracy
from unfool.evaluation.settings import Settings
from unfool.evaluation.trial import Trials
from unfool.models.classifier import Classifier
from unfool.models.network import Network
from unfool.models.similarity import SENTENCE_ENCODER
from unfool.models.transformer import from_network
from unfool.progress import track
from unfool.storage import write_json
from unfool.text.spans import Text, editable_field
from unfool.text.spelling import count_words
from unfool.training.blending import blend_back
from unfool.training.classifier import name_classes, new_classifier
from unfool.training.detector import calibrated_threshold, train_detector
from unfool.training.fit import Schedule, fit

HISTORY = "hardening.json"


@dataclass(frozen=True)
class Hardening:
    """Each field is the `unfool harden` option of the same name."""

    attack: Sequence[str] = ("deepwordbug", "textfooler", "bertattack")
    attack_rows: int = 600
    detector_base: str = SENTENCE_ENCODER
    epochs: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        for name in self.attack:
            require_choice("attack", name, RECIPES)
        if min(self.attack_rows, self.epochs) < 1:
            raise UnfoolError("--attack-rows and --epochs must be 1 or more.")


def build_universal(
    victim: Classifier,
    network: Network,
    rows: Sequence[Row],
    held_out: Sequence[Row],
    folder: Path,
    options: Hardening,
) -> None:
    """Attack the rows, train the detector, fine-tune a copy of the network, and save all of it."""
    detector = new_classifier(options.detector_base, DETECTOR_LABELS, options.seed)
    attacked = _attack_rows(victim, rows, options)
    texts = [editable_field(row.input) for row in rows]
    train_detector(detector, attacked, texts, options.seed)
    threshold = calibrated_threshold(Detector(detector), [row.input for row in held_out])

    original, network = network, Network(copy.deepcopy(network.model), network.tokenizer)
    rng = Random(options.seed)
    copies = [substitute_at_random(Text.of(row.input), SUBSTITUTED_SHARE, rng).input for row in rows]
    # The model already knows the task; its upper layers are enough to get used to random synonyms.
    schedule = Schedule(options.epochs, learning_rate=2e-5, frozen_share=0.7, seed=options.seed)
    fit(
        network,
        [row.input for row in rows] + copies,
        [row.label for row in rows] * 2,
        schedule,
        "fine-tuning",
    )
    before, tuned = clean_accuracy(victim, held_out), from_network(network, victim.name)
    kept = 1.0
    if held_out:
        kept = blend_back(network, original, lambda: clean_accuracy(tuned, held_out)["accuracy"], before["accuracy"])
    name_classes(network, victim.labels)
    save_universal(folder, network, detector, threshold, count_words(texts))
    validation = {
        "before": before,
        "after": clean_accuracy(load_hardened(folder), held_out),
    }
    history = {
        "base_model": victim.name,
        "rows": len(rows),
        "attacked_texts": len(attacked),
        "validation": validation,
    }
    write_json(folder / HISTORY, history | {"fine_tuning_kept": kept} | asdict(options))


def _attack_rows(victim: Classifier, rows: Sequence[Row], options: Hardening) -> list[tuple[str, str]]:
    """(original, adversarial) texts. The attacks get different rows, as far as there are enough."""
    shuffled = Random(options.seed).sample(rows, len(rows))
    each = min(len(rows), max(1, options.attack_rows // len(options.attack)))
    inputs = [row.input for row in rows]
    trials, found = Trials(victim, Settings(seed=options.seed)), []
    for turn, name in enumerate(options.attack):
        share = [shuffled[(turn * each + index) % len(rows)] for index in range(each)]
        attack = RECIPES[name](Kit(victim, [row.input for row in share], inputs, options.seed))
        attack.prepare()
        records = track(trials.run(name, attack, share), name, each)
        found += sorted((r["original"], r["adversarial"]) for r in records if r["outcome"] == "broken")
    if not found:
        raise UnfoolError(
            "No attack broke any row, so the detector has nothing to learn from. "
            "Check that the labels follow the model's class order, or give more rows."
        )
    return found
