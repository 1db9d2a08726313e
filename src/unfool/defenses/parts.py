"""What a defense is made of, and the steps that all defenses share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from random import Random
from typing import Any

import numpy as np

from unfool.defenses.detector import Detector
from unfool.defenses.randomizers import Helpers
from unfool.edits.synonyms import NeighbourTable
from unfool.models.scheduler import each_once
from unfool.models.victims.classifier import Classifier, Defense, Drafts, DraftScorer
from unfool.text.spans import Input
from unfool.text.spelling import Speller

Score = Callable[[Sequence[Input], bool], np.ndarray]
"""Inputs, and whether reduced precision will do, to log-probabilities."""


@dataclass(frozen=True)
class Design:
    """The choices that unfool.json stores."""

    defense: str = "guard"
    method: str = "synonyms"
    votes: int = 5


@dataclass(frozen=True)
class Guarding:
    """What hardening settled for guard."""

    unsure_below: float = 0.0
    """A smaller margin of log-probabilities calls a vote."""
    boldness: float = 0.0
    """Added to the log-odds that a draw changes a word."""
    without: Sequence[str] = ()
    allowed: Sequence[str] = ()
    """Words that not even a draw changes."""


@dataclass(frozen=True)
class Parts:
    design: Design
    classifier: Classifier
    detector: Detector
    speller: Speller
    helpers: Helpers = field(default_factory=Helpers)
    table: NeighbourTable | None = None
    guarding: Guarding = Guarding()
    rng: Random = field(default_factory=Random)
    """Seeded from the system's entropy: an attacker must not be able to foresee the draws."""

    def classify(self, inputs: Sequence[Input], fast: bool) -> np.ndarray:
        return np.array(each_once(self.classifier.fast if fast else self.classifier.exact, inputs))

    def with_spell_check(self) -> Classifier:
        return self.with_repair(lambda item: self.speller.repaired(item).input, self.classify)

    def with_repair(self, repair: Callable[[Input], Input], classify: Score) -> Classifier:
        """The classifier behind the repair alone."""
        classifier = self.classifier

        def repaired(draft: DraftScorer, pairs: Sequence[tuple[Input, Input]]) -> np.ndarray:
            bases = {base: repair(base) for base in dict(pairs)}
            return np.array(each_once(draft, [(bases[base], repair(edited)) for base, edited in pairs]))

        drafts = classifier.drafts and Drafts(*(partial(repaired, draft) for draft in classifier.drafts))
        return replace(self.scoring(lambda inputs, fast: classify(list(map(repair, inputs)), fast)), drafts=drafts)

    def scoring(self, score: Score) -> Classifier:
        """A classifier that answers by `score`, and so has no drafts or gradients."""
        exact = partial(score, fast=False)  # type: ignore[call-arg]
        fast = exact if self.classifier.fast is self.classifier.exact else partial(score, fast=True)  # type: ignore[call-arg]
        return replace(self.classifier, exact=exact, fast=fast, drafts=None, gradients=None, network=None)

    def defended(self, model: Classifier, passes: float, randomized: bool, **more: Any) -> Classifier:
        """Attach what the worst-case audit may know."""
        name, threshold = self.design.defense, self.detector.tuning.threshold
        defense = Defense(
            name=name,
            undefended=self.classifier,
            anomaly=self.detector,
            threshold=threshold,
            forward_passes=passes,
            reseed=self.rng.seed,
            **more,
        )
        fingerprint = f"{self.classifier.fingerprint}-{self.design}-{threshold}"
        if name == "guard":
            fingerprint += f"-{sha256(repr(self.guarding).encode()).hexdigest()[:8]}"
        return replace(model, fingerprint=fingerprint, network=None, randomized=randomized, defense=defense)
