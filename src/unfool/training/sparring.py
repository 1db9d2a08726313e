"""Training a classifier against edits that its own gradient chooses, step by step as it learns."""

from collections.abc import Callable, Iterator, Sequence
from math import ceil
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot

from unfool.models.engine.gradients import per_word
from unfool.models.engine.network import Network, to_numpy, two_sided
from unfool.models.engine.packing import Tokens
from unfool.models.engine.word_vectors import WordVectors
from unfool.text.spans import Input, Text
from unfool.training.fit import Forward

Rivals = Callable[[str], Sequence[str]]
"""What an attacker can get the classifier to read in a word's place."""

_ROUNDS, _SHARE_PER_ROUND = 2, 0.1  # of the words
_CLEAN_WEIGHT = 2.0  # against that of all edited texts together
_TEMPERATURE = 2.0
_OFFERED = 0.7  # of a word's rivals, picked at random each time so that the same ones do not always win


class Sparring:
    """A lesson for `teach`. Each pass over a text both trains on it and shows which edits would hurt it most.

    A text and its edited copies all learn the scores that the classifier gave it `before`, moved toward its
    label where they were wrong.
    """

    def __init__(
        self, network: Network, inputs: Sequence[Input], labels: Sequence[int], before: np.ndarray, rivals: Rivals
    ) -> None:
        self._network, self._inputs, self._rivals = network, inputs, rivals
        self._labels = torch.as_tensor(labels, device=network.device)[:, None]
        taught = (torch.as_tensor(before, device=network.device).float() / _TEMPERATURE).softmax(1)
        truth = one_hot(self._labels[:, 0], taught.shape[1])
        self._wanted = torch.where(taught.argmax(1, keepdim=True) == self._labels, taught, (taught + truth) / 2)
        self._embeddings = network.model.get_input_embeddings()
        self._vectors = WordVectors(network, remembered=50_000)

    def __call__(self, model: Forward, indices: list[int], rng: Random) -> Iterator[Tensor]:
        texts = [Text.of(self._inputs[index]) for index in indices]
        for turn in range(_ROUNDS + 1):
            tokens = self._network.tokenize([text.input for text in texts])
            vectors, logits = self._watched(model, tokens)
            loss = cross_entropy(logits / _TEMPERATURE, self._wanted[indices], reduction="sum")
            yield loss / _ROUNDS if turn else loss * _CLEAN_WEIGHT
            if turn < _ROUNDS:
                assert logits.grad is not None and vectors.grad is not None
                # Where the classifier is surer than it should be, the loss falls as the attack succeeds.
                signs = -to_numpy(logits.grad.gather(1, self._labels[indices]).sign())
                packed = vectors.grad.ndim == 2
                slopes = vectors.grad.split([len(one.ids) for one in tokens]) if packed else vectors.grad.unbind()
                texts = [self._worse(t, s * to_numpy(g), rng) for t, s, g in zip(texts, signs, slopes, strict=True)]

    def _watched(self, model: Forward, tokens: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        """The tokens' embeddings and the logits, both of which will keep their gradients."""
        seen: list[Tensor] = []
        with self._embeddings.register_forward_hook(lambda _, __, vectors: seen.append(vectors.requires_grad_())):
            logits = two_sided(model(tokens))
        seen[0].retain_grad()
        logits.retain_grad()
        return seen[0], logits

    def _worse(self, text: Text, slopes: np.ndarray, rng: Random) -> Text:
        """With the edits that reach farthest along the slopes."""
        places = np.array(self._network.offsets(text.input), dtype=int).reshape(-1, 3)
        found = []
        for word, slope in per_word(text, places[:, 1], slopes[places[:, 0]]).items():
            if rivals := self._rivals(word.text):
                options = (word.text, *rivals)
                heights = self._vectors.heights(options, slope, damping=0.5)
                best = max(rng.sample(range(len(options)), ceil(_OFFERED * len(options))), key=heights.__getitem__)
                found.append((heights[best] - heights[options.index(text.at(word))], word, options[best]))
        for gain, word, new in sorted(found, reverse=True)[: ceil(_SHARE_PER_ROUND * len(text.words))]:
            text = text.replace(word, new) if gain > 0 else text
        return text
