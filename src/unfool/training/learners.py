"""What a fine-tuning changes: every weight, or a low-rank addition to each matrix."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from unfool.models.network import Network
from unfool.models.packed_encoder import PackedEncoder, can_pack
from unfool.models.packing import Tokens, pack
from unfool.models.precision import FrozenLinear, float_precision, supports_bf16


class Learner(nn.Module):
    """Texts to logits: a row for each text, or for each token of each text in turn."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self._network = network
        self._per_token = type(network.model).__name__.endswith("ForTokenClassification")

    def finish(self) -> None:
        """Leave what was learnt in the network's own weights."""


class WholeModel(Learner):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.model = network.model.float().train()

    def forward(self, texts: Sequence[Tokens]) -> Tensor:
        batch, device = self._network.pad(texts), self._network.device
        with torch.autocast(device.type, torch.bfloat16, supports_bf16(device)):
            logits: Tensor = self.model(**batch).logits.float()
        return logits[batch["attention_mask"].bool()] if self._per_token else logits

    def finish(self) -> None:
        self.model.eval()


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


class LowRank(Learner):
    """Runs on packed tokens with frozen weights, which takes well under half of the time."""

    def __init__(self, network: Network, rank: int) -> None:
        super().__init__(network)
        model, precision = network.model, float_precision(network.device)
        self.additions = nn.ModuleList()
        self.head = nn.ModuleList(part for part in model.children() if part is not model.base_model)

        def add(layers: list[nn.Linear]) -> Any:
            return self.additions.append(_Addition(layers, rank, precision))[-1]

        model.base_model.requires_grad_(False)
        self._encoder = PackedEncoder(model, precision, make_linear=add)

    def forward(self, texts: Sequence[Tokens]) -> Tensor:
        batch = pack([[text] for text in texts], self._network.device)
        if self._per_token:
            return self._network.model.classifier(self._encoder.states(batch))
        return self._encoder.logits(batch)

    def finish(self) -> None:
        for addition in self.additions:
            addition.merge()  # type: ignore[operator]
        self._network.model.requires_grad_(True)


def learner_for(network: Network, rank: int | None) -> Learner:
    return LowRank(network, rank) if rank and can_pack(network.model) else WholeModel(network)
