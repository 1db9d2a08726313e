"""Whole words among a network's token embeddings."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import chain

import numpy as np

from unfool.models.engine.network import Network, to_numpy


class WordVectors:
    """It keeps the pieces of the last `remembered` lists of words."""

    def __init__(self, network: Network, remembered: int) -> None:
        self._tokenizer, self._embeddings = network.tokenizer, network.model.get_input_embeddings()
        self._pieces = lru_cache(maxsize=remembered)(self._split)

    def heights(self, words: Sequence[str], slope: np.ndarray, damping: float) -> np.ndarray:
        """How far each word's embeddings reach along the slope: summed over its pieces at no damping, averaged at 1."""
        pieces, which, owners, sizes = self._pieces(tuple(words))
        reach = self._table[pieces] @ slope
        return np.bincount(owners, reach[which], minlength=len(words)) / sizes**damping

    @cached_property
    def _table(self) -> np.ndarray:
        return to_numpy(self._embeddings.weight)

    def _split(self, words: tuple[str, ...]) -> tuple[np.ndarray, ...]:
        """The distinct pieces; for each piece of each word, which one it is and whose; and how many each word has."""
        split = self._tokenizer.backend_tokenizer.encode_batch_fast  # three times as fast as its wrapper
        encodings = [one.ids for one in split([f" {word}" for word in words], add_special_tokens=False)]
        pieces, which = np.unique(np.fromiter(chain.from_iterable(encodings), np.int32), return_inverse=True)
        sizes = np.array(list(map(len, encodings)), np.int32)
        return pieces, which.astype(np.int32), np.arange(len(words), dtype=np.int32).repeat(sizes), sizes.clip(min=1)
