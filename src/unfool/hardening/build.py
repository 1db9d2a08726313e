"""Building a defense: attack, train, calibrate, save."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from random import Random

from unfool.data.rows import Row, sample
from unfool.defenses.detector import Detector, calibrated_threshold, rows_to_calibrate
from unfool.defenses.detector_folder import find_detector, starting_detector
from unfool.defenses.folder import load_hardened, save_hardened
from unfool.defenses.parts import Design
from unfool.defenses.randomizers import Helpers, Randomizer
from unfool.defenses.recipes import DEFENSES
from unfool.defenses.smoothing import Smoothing
from unfool.edits.synonyms import read_neighbours
from unfool.edits.tampering import usual_mix
from unfool.errors import UnfoolError
from unfool.evaluation.predictions import clean_accuracy
from unfool.evaluation.settings import Settings
from unfool.hardening.examples import Example, attack_rows
from unfool.hardening.options import Hardening
from unfool.models.classifier import Classifier
from unfool.models.network import Network
from unfool.models.transformer import from_network
from unfool.progress import track
from unfool.storage import write_json
from unfool.text.spans import Input, Text, editable_field
from unfool.text.spelling import Speller, count_words
from unfool.training.blending import blend_back
from unfool.training.classifier import fit_classifier, name_classes
from unfool.training.detector import ADAPTING, passages, randomly_edited, train_detector
from unfool.training.fit import Schedule

HISTORY = "hardening.json"
_ATTACKED_ROWS = {"advtrain": 1000}
_USUAL_ATTACKED_ROWS = 200
_EDITED_PASSAGES = 3000
_CHUNK = 512
# A masked LM or a paraphraser often changes the true label, which a classifier must not learn under the old one.
_LOOSE_ATTACKS = ("bertattack", "bae", "alzantot", "scpn", "gan")


class Build:
    def __init__(self, victim: Classifier, rows: Sequence[Row], held_out: Sequence[Row], options: Hardening) -> None:
        if victim.network is None:
            raise UnfoolError(
                f"The {options.defense} defense stores and fine-tunes the model, which {victim.name} does not allow. "
                "Give the Hub name or folder of a transformers classifier that is not yet hardened."
            )
        self._victim, self._network, self._options = victim, victim.network, options
        self._rows, self._held_out = rows, held_out
        self._texts = [editable_field(row.input) for row in rows]
        self._word_counts = count_words(self._texts)
        self._table = read_neighbours(Path(options.synonyms)) if options.synonyms else None
        # What a wrong name can stop is loaded before any long work.
        self._starting_detector = starting_detector(options.detector, options.seed)
        self._recipe = DEFENSES[options.defense]
        self._randomizer = self._recipe.randomizes and Randomizer(
            options.method, Speller(self._word_counts), options, suspects=self._recipe.reads_detector
        )

    def save(self, folder: Path) -> None:
        options, before = self._options, clean_accuracy(self._victim, self._held_out)
        detector = self._detector()
        network, kept = self._fine_tuned(before["accuracy"])
        name_classes(network, self._victim.labels)
        design, helpers = options.part(Design), options.part(Helpers)
        save_hardened(folder, design, network, detector, helpers, self._word_counts, self._table)
        history = {
            "base_model": self._victim.name,
            "rows": len(self._rows),
            "validation": {"before": before, "after": clean_accuracy(load_hardened(folder), self._held_out)},
            "calibrated": self._can_calibrate,
            "fine_tuning_kept": kept,
        }
        write_json(folder / HISTORY, history | asdict(options))

    @cached_property
    def _examples(self) -> list[Example]:
        options, learns_labels = self._options, self._options.defense == "advtrain"
        count = options.attack_rows or _ATTACKED_ROWS.get(options.defense, _USUAL_ATTACKED_ROWS)
        strict = learns_labels and any(name in _LOOSE_ATTACKS for name in options.attack)
        settings = Settings(seed=options.seed, strict=strict, sentence_encoder=options.sentence_encoder)
        if not (examples := attack_rows(self._victim, self._rows, options.attack, count, settings)):
            raise UnfoolError(
                "No attack broke any row, so the defense has nothing to learn from. "
                "Check that the labels follow the model's class order, or give more rows."
            )
        return examples

    @property
    def _can_calibrate(self) -> bool:
        return len(self._held_out) >= rows_to_calibrate(self._options.false_alarms)

    def _detector(self) -> Detector:
        """Adapted to the rows if the defense acts on it, and calibrated on the held-out ones."""
        options, detector = self._options, self._starting_detector
        if self._recipe.reads_detector or not find_detector(options.detector):
            clean = passages(detector, sample(self._texts, _EDITED_PASSAGES, options.seed))
            samples = randomly_edited(clean, min(_EDITED_PASSAGES, len(clean)), usual_mix(), options.seed)
            samples += [one for example in self._examples for one in example.samples]
            detector = train_detector(detector, samples, replace(ADAPTING, seed=options.seed))
        if not self._can_calibrate:
            return detector
        degrees = detector([row.input for row in self._held_out])
        return detector.with_threshold(calibrated_threshold(degrees, options.false_alarms))

    def _copies(self) -> list[tuple[Input, int]]:
        """What the classifier learns from beside the rows: the texts that it will meet behind this defense."""
        rng, inputs = Random(self._options.seed), [row.input for row in self._rows]
        if self._options.defense == "advtrain":
            repeats = min(4, max(1, len(inputs) // (2 * len(self._examples))))
            return [(example.input, example.row.label) for example in self._examples] * repeats
        if self._options.defense == "safer":
            smoothing = Smoothing(self._table)
            copies = [smoothing.draw(Text.of(item), rng).input for item in inputs]
        elif randomize := self._randomizer:
            chunks = (randomize(inputs[start : start + _CHUNK], rng) for start in range(0, len(inputs), _CHUNK))
            copies = list(track(chain.from_iterable(chunks), "randomizing", len(inputs)))
        else:
            return []
        return [(copy, row.label) for copy, row in zip(copies, self._rows, strict=True)]

    def _fine_tuned(self, accuracy_before: float | None) -> tuple[Network, float]:
        """The classifier, and the share of its fine-tuning that clean accuracy allowed."""
        if not (self._options.epochs and (copies := self._copies())):
            return self._network.copy(), 0.0
        inputs, labels = zip(*copies, *((row.input, row.label) for row in self._rows), strict=True)
        schedule = Schedule(self._options.epochs, 1e-5, rank=16, seed=self._options.seed)
        tuned = fit_classifier(self._network, inputs, labels, schedule, "fine-tuning")
        if accuracy_before is None:
            return tuned, 1.0

        def accuracy() -> float:
            return float(clean_accuracy(from_network(tuned, self._victim.name), self._held_out)["accuracy"])

        return tuned, blend_back(tuned, self._network, accuracy, accuracy_before)
