"""The sentence encoder that similarity is measured with."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch

from unfool.models.engine.network import Network, to_numpy
from unfool.models.engine.precision import float_precision

SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ROUNDING = 0.005


class SentenceEncoder:
    """Texts to unit vectors, by the mean of their tokens."""

    def __init__(self, network: Network) -> None:
        self._network = network

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return self._embed(texts, "fp32")

    def fast(self, texts: Sequence[str]) -> np.ndarray:
        """The same in reduced precision, which moves a cosine by less than ROUNDING."""
        return self._embed(texts, float_precision(self._network.device))

    def _embed(self, texts: Sequence[str], precision: str) -> np.ndarray:
        sums = self._network.map_states(self._network.tokenize(texts), lambda states: states.sum(0), precision)
        return to_numpy(torch.nn.functional.normalize(torch.stack(sums)))


@cache
def sentence_encoder(name: str = SENTENCE_ENCODER) -> SentenceEncoder:
    return SentenceEncoder(Network.load(name, "AutoModel"))
