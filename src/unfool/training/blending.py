"""Taking back part of a fine-tuning that cost clean accuracy (Wortsman et al. 2022)."""

from collections.abc import Callable

import torch

from unfool.models.engine.network import Network

_ALLOWANCE = 0.005
_HALVINGS = 3


@torch.no_grad()
def shrink(tuned: Network, original: Network, kept: float) -> None:
    """Move the tuned weights toward the original's, keeping this share of their distance."""
    for new, old in zip(tuned.model.parameters(), original.model.parameters(), strict=True):
        new.lerp_(old.to(new.dtype), 1 - kept)


def blend_back(tuned: Network, original: Network, accuracy: Callable[[], float], wanted: float) -> float:
    """Halve the fine-tuning until `accuracy()` is close to `wanted`, and return the share that is left."""
    for halvings in range(_HALVINGS):
        if accuracy() >= wanted - _ALLOWANCE:
            return 0.5**halvings
        shrink(tuned, original, 0.5)
    return 0.5**_HALVINGS
