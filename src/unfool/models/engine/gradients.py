"""First-order estimates of what an edit does to a local network's margin."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from unfool.models.engine.network import Network, fill_batches, to_numpy, two_sided
from unfool.models.engine.packed_encoder import PackedEncoder, can_pack
from unfool.models.engine.packing import Tokens, packed_batches
from unfool.models.engine.precision import FrozenLinear, supports_bf16
from unfool.models.engine.word_vectors import WordVectors
from unfool.text.spans import Input, Span, Text

Forward = Callable[[Tensor], Tensor]
"""Token embeddings to logits."""


class Question(NamedTuple):
    """The slope of the logit of `label` less that of `rival`, with the text faded toward masked tokens."""

    input: Input
    label: int
    rival: int
    fade: float


class Slopes(NamedTuple):
    """A row for each token of the editable field."""

    starts: np.ndarray
    slopes: np.ndarray
    losses: np.ndarray  # how far the margin would fall if the token were masked


def per_word(text: Text, starts: np.ndarray, values: np.ndarray) -> dict[Span, np.ndarray]:
    """The sum of the values of each word's tokens."""
    edits, moved, sums = dict(text.edits), 0, {}
    for word in text.words:
        length = len(edits.get(word, word.text))
        first, last = np.searchsorted(starts, [word.start + moved, word.start + moved + length])
        sums[word] = values[first:last].sum(0)
        moved += length - len(word.text)
    return sums


class WordGradients:
    def __init__(self, network: Network, precision: Callable[[], str]) -> None:
        """`precision` gives the one that the network bears. Finding that out takes time, so it waits until needed."""
        self._network, self._precision = network, precision
        self._embeddings = network.model.get_input_embeddings()
        # RoBERTa never meets its unknown token in training, so that one stands for nothing.
        self._blank = network.tokenizer.mask_token_id or network.tokenizer.unk_token_id or 0
        self.heights = WordVectors(network, remembered=1024).heights

    @cached_property
    def _packed(self) -> PackedEncoder:
        precision = self._precision()
        samples = self._network.watch_linear_layers()[1] if precision == "int8" else {}
        return PackedEncoder(
            self._network.model, precision, None, lambda layers: FrozenLinear(layers, precision, samples.get(layers[0]))
        )

    def load(self) -> None:
        """Lay out the weights now, and not at the first question."""
        if can_pack(self._network.model):
            _ = self._packed

    def __call__(self, questions: Sequence[Question]) -> list[Slopes]:
        texts = self._network.tokenize([question.input for question in questions])
        answers: dict[int, Slopes] = {}
        for indices, ids, starts, forward in self._batches(texts):
            answers.update(
                zip(indices, self._slopes([questions[i] for i in indices], ids, starts, forward), strict=True)
            )
        return [answers[index] for index in range(len(texts))]

    def _batches(self, texts: list[Tokens]) -> Iterator[tuple[list[int], Tensor, Sequence[int], Forward]]:
        """Each batch's indices, its tokens in one row, where each text starts in that row, and its forward pass."""
        network = self._network
        if can_pack(network.model):
            for indices, packed in packed_batches(texts, network.token_cap, network.device):
                yield indices, packed.ids, packed.layout.first_rows.tolist(), partial(self._packed.logits, packed)
            return
        for indices in fill_batches([len(text.ids) for text in texts], network.token_cap):
            batch = network.pad([texts[index] for index in indices])
            ids = batch.pop("input_ids")
            yield indices, ids.flatten(), range(0, ids.numel(), ids.shape[1]), partial(self._padded_logits, batch)

    def _padded_logits(self, batch: dict[str, Tensor], vectors: Tensor) -> Tensor:
        device = self._network.device
        with torch.autocast(device.type, torch.bfloat16, supports_bf16(device)):
            return self._network.model(
                inputs_embeds=vectors.unflatten(0, batch["attention_mask"].shape), **batch
            ).logits

    def _slopes(self, asked: list[Question], ids: Tensor, starts: Sequence[int], forward: Forward) -> Iterator[Slopes]:
        network = self._network
        offsets = [np.array(network.offsets(question.input), dtype=int).reshape(-1, 3) for question in asked]
        rows = [start + places[:, 0] for start, places in zip(starts, offsets, strict=True)]
        vectors = self._embeddings(ids).detach()
        from_blank = vectors - self._embeddings.weight.detach()[self._blank]
        for question, own in zip(asked, rows, strict=True):
            vectors[own] -= question.fade * from_blank[own]
        with torch.enable_grad():
            logits = two_sided(forward(vectors.requires_grad_()))
            pairs = logits.gather(1, torch.tensor([(q.label, q.rival) for q in asked], device=network.device))
            (gradient,) = torch.autograd.grad((pairs[:, 0] - pairs[:, 1]).sum(), vectors)
        slopes, losses = to_numpy(gradient), to_numpy((gradient * from_blank).sum(-1))
        for places, own in zip(offsets, rows, strict=True):
            yield Slopes(places[:, 1], slopes[own], losses[own])
