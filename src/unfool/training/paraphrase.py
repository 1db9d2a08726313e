"""Teaching an encoder to tell paraphrases from scrambles (Li et al., section 3.1).

A sentence is in pairs of both kinds, so only comparing the two tells anything, and a small encoder can
stay at chance for good. Each token therefore also learns whether it kept its place, moved or is new.
"""

from collections.abc import Sequence
from math import log

import torch
from rapidfuzz.distance import Indel
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from unfool.data.rows import Row
from unfool.models.engine.network import Network
from unfool.models.engine.packing import Tokens
from unfool.models.engine.precision import float_precision
from unfool.training.fit import Schedule, fit
from unfool.training.workshop import Workshop

CLASSES = ("different", "paraphrase")
_OUTPUTS = ("evidence of a different meaning", "kept", "moved", "new")
_KEPT, _MOVED, _NEW = range(3)
_TOKEN_WEIGHT = 2.0  # of the mean loss of a pair's tokens, against that of the pair


def new_comparer(base: str, seed: int) -> Network:
    return Network.load_to_train(base, "AutoModelForTokenClassification", seed, id2label=dict(enumerate(_OUTPUTS)))


def _fates(text: Tokens, separator: int) -> list[int]:
    middle = text.ids.index(separator) if separator in text.ids else len(text.ids)
    first, second, fates = text.ids[1:middle], text.ids[middle + 1 : -1], [_KEPT] * len(text.ids)
    steps = Indel.editops(first, second)
    gone = {1 + step.src_pos for step in steps if step.tag == "delete"}
    come = {middle + 1 + step.dest_pos for step in steps if step.tag == "insert"}
    for own, other in ((gone, come), (come, gone)):
        elsewhere = {text.ids[at] for at in other}
        for at in own:
            fates[at] = _MOVED if text.ids[at] in elsewhere else _NEW
    return fates


def _difference(outputs: Tensor, by_tokens: bool) -> Tensor:
    """The log-odds that a pair is no paraphrase."""
    return outputs[:, 0].logsumexp(0) - log(len(outputs)) if by_tokens else outputs[0, 0]


def fit_comparer(
    network: Network, pairs: Sequence[Row], schedule: Schedule, by_tokens: bool, workshop: Workshop
) -> Network:
    """Without `by_tokens`, the class token alone learns the pair's label, as in the paper."""
    texts = network.tokenize([row.input for row in pairs], schedule.max_length)

    def loss(logits: Tensor, indices: list[int]) -> Tensor:
        each = logits.split([len(texts[index].ids) for index in indices])
        odds = torch.stack([_difference(outputs, by_tokens) for outputs in each])
        total = binary_cross_entropy_with_logits(
            -odds, odds.new_tensor([pairs[at].label for at in indices]), reduction="sum"
        )
        for index, outputs in zip(indices, each, strict=True) if by_tokens else ():
            fates = torch.tensor(_fates(texts[index], network.tokenizer.sep_token_id), device=logits.device)
            total = total + _TOKEN_WEIGHT * cross_entropy(outputs[:, 1:], fates)
        return total

    return fit(network, texts, loss, schedule, "training", workshop)


def compares_right(network: Network, pairs: Sequence[Row], by_tokens: bool) -> list[bool]:
    def is_paraphrase(states: Tensor) -> bool:
        return bool(_difference(network.model.classifier(states), by_tokens) < 0)

    answers = network.map_states(
        network.tokenize([row.input for row in pairs]), is_paraphrase, float_precision(network.device)
    )
    return [answer == row.label for answer, row in zip(answers, pairs, strict=True)]


def without_head(comparer: Network, base: str) -> Network:
    """The trained encoder, in the shape that AutoModel gives the one that it came from, with that one's pooler."""
    encoder = Network.load_to_train(base, "AutoModel", seed=0)
    encoder.model.load_state_dict(comparer.model.base_model.state_dict(), strict=False)
    return encoder
