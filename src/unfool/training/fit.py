"""Fine-tuning, for every task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor
from torch.utils.data import DataLoader
from transformers import get_linear_schedule_with_warmup

from unfool.errors import UnfoolError
from unfool.models.network import Network, fill_batches
from unfool.models.packing import Tokens
from unfool.progress import track
from unfool.training.learners import LowRank, learner_for

_SORTED_TOGETHER = 50  # batches; within so many, texts are sorted by length to spare padding
_TOKENS_AT_ONCE = 4096  # on a processor; a larger batch is worked through in parts
_LOW_RANK_STEP = 10  # low-rank factors start from nothing, and need steps so many times as large

Loss = Callable[[Tensor, list[int]], Tensor]
"""The logits for some of the texts, and their indices, to the sum of their losses."""


@dataclass(frozen=True)
class Schedule:
    epochs: int = 2
    learning_rate: float = 5e-5
    batch_size: int = 32
    rank: int | None = None
    """Of the change to each matrix. None trains every weight, as do encoders outside the BERT family."""
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("epochs", "learning_rate", "batch_size"):
            if not getattr(self, name) > 0:
                raise UnfoolError(f"--{name.replace('_', '-')} is {getattr(self, name)}; it must be above 0.")


def _batches(lengths: Sequence[int], schedule: Schedule) -> list[list[int]]:
    rng, size = Random(schedule.seed), schedule.batch_size
    batches = []
    for _ in range(schedule.epochs):
        order = rng.sample(range(len(lengths)), len(lengths))
        epoch = []
        for start in range(0, len(order), size * _SORTED_TOGETHER):
            run = sorted(order[start : start + size * _SORTED_TOGETHER], key=lengths.__getitem__)
            epoch += [run[at : at + size] for at in range(0, len(run), size)]
        batches += rng.sample(epoch, len(epoch))
    return batches


def fit(network: Network, texts: Sequence[Tokens], loss: Loss, schedule: Schedule, title: str) -> Network:
    """A trained copy of the network."""
    network, lengths = network.copy(), [len(text.ids) for text in texts]
    on_cpu = network.device.type == "cpu"
    accelerator = Accelerator(cpu=on_cpu, device_placement=False)
    with torch.random.fork_rng(), torch.enable_grad():
        torch.manual_seed(schedule.seed)
        learner = learner_for(network, schedule.rank)
        weights = list(learner.parameters())
        groups: list[dict[str, Any]] = [
            {"params": [w for w in weights if w.ndim > 1]},
            {"params": [w for w in weights if w.ndim < 2], "weight_decay": 0},
        ]
        rate = schedule.learning_rate * (_LOW_RANK_STEP if isinstance(learner, LowRank) else 1)
        optimizer = torch.optim.AdamW(groups, rate, weight_decay=0.01, fused=True)
        batches: Any = _batches(lengths, schedule)
        model, stepper, loader = accelerator.prepare(
            learner, optimizer, DataLoader(batches, batch_size=1, collate_fn=lambda one: one[0])
        )
        rates = get_linear_schedule_with_warmup(optimizer, min(200, len(loader) // 10), len(loader))
        cap = _TOKENS_AT_ONCE if on_cpu else network.token_cap
        for batch in track(loader, title, len(loader)):
            for part in fill_batches([lengths[index] for index in batch], cap, slack=2):
                indices = [batch[position] for position in part]
                accelerator.backward(loss(model([texts[index] for index in indices]), indices) / schedule.batch_size)
            accelerator.clip_grad_norm_(weights, 1.0)
            stepper.step()
            rates.step()
            stepper.zero_grad()
    learner.finish()
    return network
