"""Language models: one that proposes words for a place, and one that scores fluency."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from unfool.models.engine.network import Network, to_numpy
from unfool.models.engine.packing import Tokens
from unfool.models.scheduler import Remembering

MASKED_LM = "google-bert/bert-base-uncased"
SMALL_MASKED_LM = "distilbert/distilbert-base-uncased"
CAUSAL_LM = "openai-community/gpt2"
SMALL_CAUSAL_LM = "distilbert/distilgpt2"

Proposals = list[list[tuple[str, float]]]
"""For each piece of a word, the likeliest pieces with their log-probabilities."""


class Place(NamedTuple):
    before: str
    word: str | None  # None hides the word behind the mask
    after: str


class MaskedLM:
    """Proposed pieces are spelt as BERT spells them: `##` marks one that continues a word."""

    _PROPOSALS = 100

    def __init__(self, network: Network) -> None:
        self._network = network
        self._remembered = Remembering(self._propose, most=2000)  # of 15 kB each

    def __call__(self, places: Sequence[Place]) -> list[Proposals]:
        return self._remembered(places)

    def _propose(self, places: Sequence[Place]) -> list[Proposals]:
        network, tokenizer = self._network, self._network.tokenizer
        words = [tokenizer.mask_token if place.word is None else place.word for place in places]
        texts = [place.before + word + place.after for place, word in zip(places, words, strict=True)]
        positions = [
            [at for at, start, end in network.offsets(text) if 0 < end - len(place.before) <= len(word)]
            for place, word, text in zip(places, words, texts, strict=True)
        ]

        def step(batch: dict[str, Tensor], indices: list[int]) -> list[Proposals]:
            rows = [row for row, index in enumerate(indices) for _ in positions[index]]
            columns = [at for index in indices for at in positions[index]]

            def keep_wanted(_module: Any, _inputs: Any, output: Any) -> None:
                """The head is as wide as the vocabulary, so it reads the wanted positions alone."""
                output["last_hidden_state"] = output.last_hidden_state[rows, columns][None]

            with network.model.base_model.register_forward_hook(keep_wanted):
                scores = network.model(**batch).logits[0].float().log_softmax(-1)
            best = scores.topk(min(self._PROPOSALS, scores.shape[-1]))
            proposals = (
                list(zip(tokenizer.convert_ids_to_tokens(ids), values, strict=True))
                for ids, values in zip(best.indices.tolist(), best.values.tolist(), strict=True)
            )
            return [[next(proposals) for _ in positions[index]] for index in indices]

        return network.map(network.tokenize(texts), step)


class CausalLM:
    """Texts to their surprise (the negative log-likelihood, in nats) and their number of tokens."""

    def __init__(self, network: Network) -> None:
        self._network = network

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        opening = self._network.tokenizer.bos_token
        tokens: list[Tokens] = self._network.tokenize([opening + text for text in texts])
        return np.array(self._network.map(tokens, self._surprise))

    def _surprise(self, batch: dict[str, Tensor], _: list[int]) -> np.ndarray:
        model, counted = self._network.model, batch["attention_mask"][:, 1:]
        states = model.base_model(**batch, use_cache=False).last_hidden_state[:, :-1]
        # The head is as wide as the vocabulary, so it reads a few rows at a time.
        head, size = model.get_output_embeddings(), self._network.token_cap // 8
        parts = zip(states.flatten(0, 1).split(size), batch["input_ids"][:, 1:].flatten().split(size), strict=True)
        losses = torch.cat([cross_entropy(head(rows).float(), ids, reduction="none") for rows, ids in parts])
        return to_numpy(torch.stack([(losses.view_as(counted) * counted).sum(1), counted.sum(1)], dim=1))


@cache
def masked_lm(name: str = MASKED_LM) -> MaskedLM:
    return MaskedLM(Network.load_fast(name, "AutoModelForMaskedLM"))


@cache
def causal_lm(name: str = CAUSAL_LM, fast: bool = False) -> CausalLM:
    return CausalLM(
        Network.load_fast(name, "AutoModelForCausalLM") if fast else Network.load(name, "AutoModelForCausalLM")
    )
