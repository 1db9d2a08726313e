"""What the rest of unfool knows of a classifier, whatever stands behind it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from unfool.errors import UnfoolError
from unfool.models.engine.gradients import WordGradients
from unfool.models.engine.network import Network
from unfool.text.spans import Input, editable_field

Scorer = Callable[[Sequence[Input]], np.ndarray]
"""Inputs to one row of log-probabilities each."""


DraftScorer = Callable[[Sequence[tuple[Input, Input]]], np.ndarray]


class Drafts(NamedTuple):
    """Cheap scores for (base, edited) inputs that differ in one place."""

    rough: DraftScorer  # good enough to draw up a shortlist
    close: DraftScorer  # good enough to steer by, at about half of the full cost


class Anomaly(Protocol):
    """Inputs to their Degree of Anomaly. `fast` says that reduced precision will do."""

    def __call__(self, inputs: Sequence[Input], fast: bool = False) -> np.ndarray: ...


class Defense(NamedTuple):
    """The insides of a hardened model, which the worst-case audit is allowed to know."""

    name: str
    undefended: "Classifier"
    anomaly: Anomaly
    threshold: float  # a text is flagged from this Degree of Anomaly up
    forward_passes: float
    reseed: Callable[[int], None]
    inner: "Classifier | None" = None
    """The classifier behind the repair steps, without the noise; None if that is no third model."""
    certify: Callable[[Sequence[Input], Sequence[int]], list[bool]] | None = None
    """For each input, whether its class provably stands against the defense's own synonyms."""

    def flags(self, inputs: Sequence[Input]) -> list[dict[str, float | bool]]:
        """The fields that a hardened model adds to each answer."""
        return [{"anomaly": degree, "flagged": degree >= self.threshold} for degree in self.anomaly(inputs).tolist()]


@dataclass(frozen=True, eq=False, repr=False)
class Classifier:
    """Call it with a list of texts or pairs to get a row of class probabilities for each."""

    name: str
    fingerprint: str
    labels: tuple[str, ...]
    exact: Scorer
    """The model as its owner runs it. Every verdict comes from here."""
    fast: Scorer
    """The same in the fastest precision, for searching."""
    drafts: Drafts | None = None
    gradients: WordGradients | None = None
    visible_length: Callable[[Input], int] = field(default=lambda item: len(editable_field(item)))
    unknown_token: str = "[UNK]"
    has_scores: bool = True
    randomized: bool | None = False
    """None until the model has been watched."""
    precision: str | None = None
    network: Network | None = None
    defense: Defense | None = None

    def __call__(self, texts: Sequence[Input]) -> np.ndarray:
        if isinstance(texts, str):
            raise UnfoolError("A model takes a list of texts. Put the text in a list: model([text]).")
        inputs = [_as_input(item) for item in texts]
        return np.exp(self.exact(inputs)) if inputs else np.empty((0, len(self.labels)))

    def __repr__(self) -> str:
        return f"Classifier({self.name!r}, labels={self.labels})"


def _as_input(item: object) -> Input:
    match item:
        case str():
            return item
        case [str(premise), str(text)]:
            return premise, text
    raise UnfoolError(f"{item!r:.60} is not a text. Give strings, or (premise, hypothesis) pairs of strings.")


def log_probabilities(logits: np.ndarray) -> np.ndarray:
    """A lone logit is a sigmoid's, and stands for two classes."""
    logits = logits.astype(np.float64)
    if logits.shape[1] == 1:
        logits = np.hstack([np.zeros_like(logits), logits])
    normalized: np.ndarray = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    return normalized


def renamed(own: tuple[str, ...], given: Sequence[str] | None) -> tuple[str, ...]:
    """The user's names for a model's classes, if there are any."""
    if given and len(given) != len(own):
        raise UnfoolError(f"--labels names {len(given)} classes, but the model has {len(own)}: {', '.join(own)}.")
    return tuple(given or own)
