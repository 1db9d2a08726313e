"""The anomaly detector (Wang et al., section IV-A)."""

from collections.abc import Sequence

import numpy as np

from unfool.models.network import Network
from unfool.models.transformer import from_network
from unfool.text.spans import Input, editable_field

DETECTOR_LABELS = ("clean", "attacked")
DEFAULT_THRESHOLD = 0.5


class Detector:
    """Inputs to their Degree of Anomaly: the probability that an attack made them.

    Of a pair it reads the second text, the one that attacks edit.
    """

    def __init__(self, network: Network, precision: str = "auto") -> None:
        self.classifier = from_network(network, "The detector", precision=precision)

    def __call__(self, inputs: Sequence[Input], fast: bool = False) -> np.ndarray:
        score = self.classifier.fast if fast else self.classifier.exact
        return np.exp(score([editable_field(item) for item in inputs])[:, 1])
