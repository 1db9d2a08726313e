"""Building a defense: attack, train, calibrate, save."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path
from random import Random
from typing import Any

from unfool.data.formats import read_words
from unfool.data.rows import Row, sample
from unfool.defenses.detector import Detector, calibrated_threshold, rows_to_calibrate
from unfool.defenses.detector_folder import find_detector, starting_detector
from unfool.defenses.folder import as_served, save_hardened
from unfool.defenses.parts import Design, Guarding, Parts
from unfool.defenses.randomizers import Helpers, Randomizer
from unfool.defenses.recipes import DEFENSES, assemble
from unfool.defenses.smoothing import Smoothing
from unfool.edits.synonyms import read_neighbours
from unfool.edits.tampering import usual_mix
from unfool.errors import UnfoolError
from unfool.evaluation.predictions import in_chunks, shares_right
from unfool.evaluation.settings import Settings
from unfool.hardening.checkup import checkup
from unfool.hardening.examples import Example, attack_rows
from unfool.hardening.guarding import sparred, within_allowance
from unfool.hardening.options import Hardening
from unfool.models.victims.classifier import Classifier
from unfool.models.victims.transformer import from_network
from unfool.storage import write_json
from unfool.text.spans import Input, Text, editable_field
from unfool.text.spelling import Speller, count_words
from unfool.training.blending import blend_back
from unfool.training.classifier import fit_classifier, with_classes
from unfool.training.detector import ADAPTING, passages, randomly_edited, train_detector
from unfool.training.fit import Schedule
from unfool.training.workshop import Workshop

HISTORY = "hardening.json"
_ATTACKED_ROWS = {"advtrain": 1000}
_USUAL_ATTACKED_ROWS = 200
_EDITED_PASSAGES = 3000
# A masked LM or a paraphraser often changes the true label, which a classifier must not learn under the old one.
_LOOSE_ATTACKS = ("bertattack", "bae", "alzantot", "scpn", "gan")


class Build:
    def __init__(
        self, victim: Classifier, rows: Sequence[Row], held_out: Sequence[Row], options: Hardening, workshop: Workshop
    ) -> None:
        if victim.defense:
            raise UnfoolError(f"{victim.name} is already hardened. Give the model that it was made from.")
        if victim.network is None and options.defense == "advtrain":
            raise UnfoolError(f"advtrain only fine-tunes, which {victim.name} does not allow. Use --defense guard.")
        self._victim, self._options, self._workshop = victim, options, workshop
        self._rows, self._held_out = rows, held_out
        self._texts = [editable_field(row.input) for row in rows]
        # What a wrong name can stop is loaded before any long work.
        self._allowed = count_words(read_words(Path(options.allow))) if options.allow else {}
        self._speller = Speller(self._allowed | count_words(self._texts))
        self._table = read_neighbours(Path(options.synonyms)) if options.synonyms else None
        self._starting_detector = starting_detector(options.detector, options.seed)
        self._recipe = DEFENSES[options.defense]
        self._randomizer = self._recipe.randomizes and Randomizer(
            options.method, self._speller, options, suspects=self._recipe.reads_detector
        )

    def save(self, folder: Path, base: dict[str, Any]) -> None:
        """`base` says how to open the model again, in case it cannot be stored."""
        options, victim = self._options, self._victim
        checked = self._held_out or self._rows
        before = shares_right(victim, checked)
        parts = Parts(options.part(Design), victim, self._detector(), self._speller, options.part(Helpers), self._table)
        if options.defense == "guard":
            parts = replace(parts, guarding=Guarding(allowed=tuple(self._allowed)))
            tuned = sparred(parts, self._rows, options, self._workshop)
            parts, kept, after = within_allowance(parts, tuned, checked, before, options)
        else:
            classifier, kept = self._fine_tuned(float(before.mean()))
            parts = replace(parts, classifier=as_served(classifier))
            after = shares_right(assemble(parts), checked, options.seed)
        if network := parts.classifier.network:
            parts = replace(parts, classifier=replace(parts.classifier, network=with_classes(network, victim.labels)))
        save_hardened(folder, parts, base)
        history = {
            "base_model": victim.name,
            "rows": len(self._rows),
            "held_out": len(self._held_out),
            "validation": {
                "before": checkup(victim, checked, before, options),
                "after": checkup(assemble(replace(parts, detector=parts.detector.afresh())), checked, after, options),
            },
            "calibrated": self._can_calibrate,
            "fine_tuning_kept": kept,
            "left_out": parts.guarding.without,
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
        if (self._recipe.reads_detector and "voting" not in options.without) or not find_detector(options.detector):
            clean = passages(detector, sample(self._texts, _EDITED_PASSAGES, options.seed))
            samples = randomly_edited(clean, min(_EDITED_PASSAGES, len(clean)), usual_mix(), options.seed)
            asked_for = options.attack_rows or options.attack != Hardening.attack
            if asked_for or (self._victim.network and options.defense != "guard"):
                samples += [one for example in self._examples for one in example.samples]
            detector = train_detector(detector, samples, replace(ADAPTING, seed=options.seed), self._workshop)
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
            copies = list(in_chunks(partial(randomize, rng=rng), inputs, "randomizing"))
        else:
            return []
        return [(copy, row.label) for copy, row in zip(copies, self._rows, strict=True)]

    def _fine_tuned(self, accuracy_before: float) -> tuple[Classifier, float]:
        """The classifier, and the share of its fine-tuning that clean accuracy allowed."""
        victim = self._victim
        if not (victim.network and self._options.epochs and (copies := self._copies())):
            return victim, 0.0
        inputs, labels = zip(*copies, *((row.input, row.label) for row in self._rows), strict=True)
        schedule = Schedule(self._options.epochs, 1e-5, rank=16, seed=self._options.seed)
        tuned = fit_classifier(victim.network, inputs, labels, schedule, "fine-tuning", self._workshop)

        def accuracy() -> float:
            return float(shares_right(from_network(tuned, victim.name), self._held_out).mean())

        kept = blend_back(tuned, victim.network, accuracy, accuracy_before) if self._held_out else 1.0
        return from_network(tuned, victim.name, victim.labels), kept
