"""What counts as fooling the victim."""

from dataclasses import dataclass
from math import log
from typing import NamedTuple

import numpy as np


class Threshold(NamedTuple):
    """The owner's decision rule: answer `label` once its probability reaches `value`."""

    label: int
    value: float


@dataclass(frozen=True)
class Goal:
    label: int
    target: int | None = None
    threshold: Threshold | None = None

    def _deciding(self, scores: np.ndarray) -> np.ndarray:
        """Log-probabilities, moved so that the largest is the one that the owner's rule picks."""
        scores = np.array(scores, ndmin=2)
        if self.threshold:
            label, value = self.threshold
            others = np.delete(scores, label, axis=1)
            log_odds = scores[:, label] - np.logaddexp.reduce(others, axis=1)
            scores[:, label] = others.max(1) + log_odds - log(value / (1 - value)) + 1e-9
        return scores

    def decisions(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(self._deciding(scores).argmax(1))

    def contest(self, scores: np.ndarray) -> tuple[int, int]:
        """The class to lower and the class to raise, for one row of scores."""
        order = [int(label) for label in np.argsort(-self._deciding(scores)[0], kind="stable")]
        if self.target is None:
            return self.label, next(label for label in order if label != self.label)
        return next(label for label in order if label != self.target), self.target

    def margins(self, scores: np.ndarray) -> np.ndarray:
        """How far each row of log-probabilities is from the goal. It is negative once the goal is met."""
        scores = self._deciding(scores)
        watched = self.label if self.target is None else self.target
        lead = scores[:, watched] - np.delete(scores, watched, axis=1).max(1)
        lead = np.where(lead == 0, np.where(scores.argmax(1) == watched, 1e-12, -1e-12), lead)  # ties
        return lead if self.target is None else -lead
