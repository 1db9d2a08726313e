"""A fine-tuned model, stored as its low-rank difference from the Hub model that it came from."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor


def extract_adapter(tuned: Any, base: Any, rank: int) -> dict[str, Tensor]:
    """The head whole, and two thin factors for each matrix of the body that changed."""
    before, body = base.state_dict(), f"{tuned.base_model_prefix}."
    adapter = {}
    for name, weight in tuned.state_dict().items():
        if not name.startswith(body) or (weight.ndim != 2 and not weight.equal(before[name])):
            adapter[name] = weight
        elif not weight.equal(before[name]):
            left, sizes, right = torch.linalg.svd(weight - before[name], full_matrices=False)
            adapter[f"{name}.up"] = (left[:, :rank] * sizes[:rank].sqrt()).half().contiguous()
            adapter[f"{name}.down"] = (right[:rank] * sizes[:rank, None].sqrt()).half().contiguous()
    return adapter


def apply_adapter(model: Any, adapter: Mapping[str, Tensor]) -> None:
    for name, weight in model.state_dict().items():
        if name in adapter:
            weight.copy_(adapter[name])
        elif f"{name}.up" in adapter:
            weight.addmm_(adapter[f"{name}.up"].to(weight), adapter[f"{name}.down"].to(weight))
