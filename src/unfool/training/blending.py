"""Taking back part of a fine-tuning that cost clean accuracy (Wortsman et al. 2022)."""

from collections.abc import Callable

import torch

from unfool.models.network import Network

_ALLOWANCE = 0.005
_HALVINGS = 3


def blend_back(tuned: Network, original: Network, accuracy: Callable[[], float], wanted: float) -> float:
    """Halve the tuned weights' distance from the original's until `accuracy()` is close to `wanted`.

    Returns the share of the fine-tuning that is left.
    """
    for halvings in range(_HALVINGS):
        if accuracy() >= wanted - _ALLOWANCE:
            return 0.5**halvings
        with torch.no_grad():
            for new, old in zip(tuned.model.parameters(), original.model.parameters(), strict=True):
                new.lerp_(old.to(new.dtype), 0.5)
    return 0.5**_HALVINGS
