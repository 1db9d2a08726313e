"""First-order estimates of what an edit does to a local network's margin."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from unfool.models.network import Network, fill_batches, to_numpy
from unfool.models.precision import supports_bf16
from unfool.text.spans import Input


class Question(NamedTuple):
    """The slope of the logit of `label` less that of `rival`, with the text faded toward unknown tokens."""

    input: Input
    label: int
    rival: int
    fade: float


class Slopes(NamedTuple):
    """A row for each token of the editable field."""

    starts: np.ndarray
    slopes: np.ndarray
    losses: np.ndarray  # how far the margin would fall if the token became the unknown one


class WordGradients:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._embeddings = network.model.get_input_embeddings()
        self._pieces = lru_cache(maxsize=1024)(self._split)

    def __call__(self, questions: Sequence[Question]) -> list[Slopes]:
        network = self._network
        texts = network.tokenize([question.input for question in questions])
        answers: dict[int, Slopes] = {}
        for indices in fill_batches([len(text.ids) for text in texts], network.token_cap):
            batch = network.pad([texts[index] for index in indices])
            answers.update(zip(indices, self._slopes(batch, [questions[index] for index in indices]), strict=True))
        return [answers[index] for index in range(len(texts))]

    def _slopes(self, batch: dict[str, Tensor], questions: list[Question]) -> Iterator[Slopes]:
        network, device = self._network, self._network.device
        offsets = [np.array(network.offsets(question.input), dtype=int).reshape(-1, 3) for question in questions]
        vectors = self._embeddings(batch.pop("input_ids")).detach()
        from_unknown = vectors - self._embeddings.weight.detach()[network.tokenizer.unk_token_id or 0]
        for row, (question, places) in enumerate(zip(questions, offsets, strict=True)):
            vectors[row, places[:, 0]] -= question.fade * from_unknown[row, places[:, 0]]
        with torch.enable_grad():
            with torch.autocast(device.type, torch.bfloat16, supports_bf16(device)):
                logits = network.model(inputs_embeds=vectors.requires_grad_(), **batch).logits
            if logits.shape[1] == 1:
                logits = torch.nn.functional.pad(logits, (1, 0))
            pairs = logits.gather(1, torch.tensor([(q.label, q.rival) for q in questions], device=device))
            (slopes,) = torch.autograd.grad((pairs[:, 0] - pairs[:, 1]).sum(), vectors)
        for places, slope, loss in zip(
            offsets, to_numpy(slopes), to_numpy((slopes * from_unknown).sum(-1)), strict=True
        ):
            yield Slopes(places[:, 1], slope[places[:, 0]], loss[places[:, 0]])

    def heights(self, words: Sequence[str], slope: np.ndarray) -> np.ndarray:
        """How far each word's embeddings, summed over its pieces, reach along the slope."""
        pieces, which, owners = self._pieces(tuple(words))
        reach = to_numpy(self._embeddings.weight.detach()[pieces]) @ slope
        return np.bincount(owners, reach[which], minlength=len(words))

    def _split(self, words: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct pieces, and for each piece of each word, which one it is and whose."""
        encodings = self._network.tokenizer([f" {word}" for word in words], add_special_tokens=False)["input_ids"]
        pieces, which = np.unique(np.fromiter(chain.from_iterable(encodings), np.int64), return_inverse=True)
        owners = np.repeat(np.arange(len(words)), list(map(len, encodings)))
        return pieces, which.astype(np.int32), owners.astype(np.int32)
