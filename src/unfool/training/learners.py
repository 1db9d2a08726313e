"""What a fine-tuning changes: every weight, or a low-rank addition to each matrix."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from unfool.models.engine.network import Network
from unfool.models.engine.packed_encoder import PackedEncoder, can_pack
from unfool.models.engine.packing import Tokens, pack
from unfool.models.engine.precision import FrozenLinear, float_precision, supports_bf16


class Learner(nn.Module):
    """Texts to logits: a row for each text, or for each token of each text in turn."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self._network, kind = network, type(network.model).__name__
        heads = {"ForTokenClassification": "classifier", "ForQuestionAnswering": "qa_outputs"}
        self._token_head = next((getattr(network.model, heads[end]) for end in heads if kind.endswith(end)), None)

    def finish(self) -> None:
        """Leave what was learnt in the network's own weights."""


class WholeModel(Learner):
    """Any architecture, through its own forward pass."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.model = network.model.float().train()

    def forward(self, texts: Sequence[Tokens]) -> Tensor:
        batch, device = self._network.pad(texts), self._network.device
        with torch.autocast(device.type, torch.bfloat16, supports_bf16(device)):
            if self._token_head is None:
                return self.model(**batch).logits.float()
            states = self.model.base_model(**batch).last_hidden_state
            return self._token_head(states[batch["attention_mask"].bool()]).float()

    def finish(self) -> None:
        self.model.eval()


class _Unpadded(Learner):
    """The BERT family on packed tokens, with no dropout."""

    _encoder: PackedEncoder

    def forward(self, texts: Sequence[Tokens]) -> Tensor:
        batch = pack([[text] for text in texts], self._network.device)
        return self._token_head(self._encoder.states(batch)) if self._token_head else self._encoder.logits(batch)


class WholeUnpadded(_Unpadded):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.model = network.model

        def joined(layers: list[nn.Linear]) -> Any:
            def product(rows: Tensor) -> Tensor:
                weight = torch.cat([layer.weight.to(rows.dtype) for layer in layers])
                return nn.functional.linear(rows, weight, torch.cat([layer.bias for layer in layers]).to(rows.dtype))

            return product

        self._encoder = PackedEncoder(self.model, float_precision(network.device), None, joined, train_norms=True)


class _AddProduct(torch.autograd.Function):
    """frozen(rows) + rows @ down.T @ up.T, with the sums done in place in both directions."""

    @staticmethod
    def forward(context: Any, rows: Tensor, down: Tensor, up: Tensor, frozen: FrozenLinear) -> Tensor:
        thin = rows @ down.T
        context.frozen = frozen
        context.save_for_backward(rows, thin, down, up)
        return frozen.layer(rows).addmm_(thin, up.T)

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        (rows, thin, down, up), slope = context.saved_tensors, slopes[0].contiguous()
        thin_slope = slope @ up
        return context.frozen.transposed(slope).addmm_(thin_slope, down), thin_slope.T @ rows, (thin.T @ slope).T, None


class _Addition(nn.Module):
    """Frozen layers that read one input, plus a product of two thin matrices (Hu et al. 2022)."""

    def __init__(self, layers: list[nn.Linear], rank: int, precision: str) -> None:
        super().__init__()
        self._layers, self._frozen = layers, FrozenLinear(layers, precision)
        weight, inputs = layers[0].weight, layers[0].in_features
        self.down = nn.Parameter(torch.randn(rank, inputs, device=weight.device) / inputs**0.5)
        self.up = nn.Parameter(weight.new_zeros(sum(layer.out_features for layer in layers), rank))

    def forward(self, rows: Tensor) -> Tensor:
        return _AddProduct.apply(rows, self.down.to(rows.dtype), self.up.to(rows.dtype), self._frozen)

    @torch.no_grad()
    def merge(self) -> None:
        for layer, up in zip(self._layers, self.up.split([one.out_features for one in self._layers]), strict=True):
            layer.weight.addmm_(up, self.down)


class LowRank(_Unpadded):
    """Frozen weights need no gradient, which spares a third of the work."""

    def __init__(self, network: Network, rank: int) -> None:
        super().__init__(network)
        model, precision = network.model, float_precision(network.device)
        self.additions = nn.ModuleList()
        self.head = nn.ModuleList(part for part in model.children() if part is not model.base_model)

        def add(layers: list[nn.Linear]) -> Any:
            return self.additions.append(_Addition(layers, rank, precision))[-1]

        model.base_model.requires_grad_(False)
        self._encoder = PackedEncoder(model, precision, make_linear=add)

    def finish(self) -> None:
        for addition in self.additions:
            addition.merge()  # type: ignore[operator]
        self._network.model.requires_grad_(True)


def learner_for(network: Network, rank: int | None) -> Learner:
    if not can_pack(network.model):
        return WholeModel(network)
    if rank:
        return LowRank(network, rank)
    return WholeUnpadded(network) if network.device.type == "cpu" else WholeModel(network)
