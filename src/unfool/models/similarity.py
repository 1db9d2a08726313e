"""The sentence encoder that similarity is measured with."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor

from unfool.models.network import Network, to_numpy

SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class SentenceEncoder:
    """Texts to unit vectors, by the mean of their tokens."""

    def __init__(self, network: Network) -> None:
        self._network = network

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return np.array(self._network.map(self._network.tokenize(texts), self._embed))

    def _embed(self, batch: dict[str, Tensor], _: list[int]) -> np.ndarray:
        states = self._network.model(**batch).last_hidden_state
        return to_numpy(torch.nn.functional.normalize((states * batch["attention_mask"][..., None]).sum(1)))


@cache
def sentence_encoder(name: str = SENTENCE_ENCODER) -> SentenceEncoder:
    return SentenceEncoder(Network.load(name, "AutoModel"))
