"""Fine-tuning, for every task."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor

from unfool.errors import UnfoolError
from unfool.models.engine.network import Network, fill_batches
from unfool.models.engine.packing import Tokens
from unfool.progress import track
from unfool.training.learners import LowRank, learner_for
from unfool.training.workshop import Workshop

CHECKPOINT_EVERY = 60  # seconds
_SHORTEST_WINDOW = 16
_SORTED_TOGETHER = 50  # batches; within so many, texts are sorted by length to spare padding
_TOKENS_AT_ONCE = 4096  # on a processor; a larger batch is worked through in parts
_LOW_RANK_STEP = 10  # low-rank factors start from nothing, and need steps so many times as large

Loss = Callable[[Tensor, list[int]], Tensor]
"""The logits for some of the texts, and their indices, to the sum of their losses."""
Forward = Callable[[Sequence[Tokens]], Tensor]
Lesson = Callable[[Forward, list[int], Random], Iterator[Tensor]]
"""Yields sums of losses for some of the texts. When it goes on, the gradient of the last one has been taken."""


@dataclass(frozen=True)
class Schedule:
    epochs: int = 2
    learning_rate: float = 5e-5
    batch_size: int = 32
    rank: int | None = None
    """Of the change to each matrix. None trains every weight, as do encoders outside the BERT family."""
    seed: int = 0
    max_length: int | None = None
    """In tokens. None is the network's whole window, or for question answering 384."""

    def __post_init__(self) -> None:
        for name in ("epochs", "learning_rate", "batch_size"):
            if not getattr(self, name) > 0:
                raise UnfoolError(f"--{name.replace('_', '-')} is {getattr(self, name)}; it must be above 0.")
        if self.max_length is not None and self.max_length < _SHORTEST_WINDOW:
            raise UnfoolError(f"--max-length is {self.max_length}; it must be {_SHORTEST_WINDOW} tokens or more.")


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


def fit(
    network: Network,
    texts: Sequence[Tokens],
    loss: Loss,
    schedule: Schedule,
    title: str,
    workshop: Workshop | None = None,
) -> Network:
    """A copy of the network, trained on fixed texts."""

    def lesson(model: Forward, indices: list[int], rng: Random) -> Iterator[Tensor]:
        yield loss(model([texts[index] for index in indices]), indices)

    return teach(network.copy(), [len(text.ids) for text in texts], lesson, schedule, title, workshop)


def teach(
    network: Network, lengths: Sequence[int], lesson: Lesson, schedule: Schedule, title: str, workshop: Workshop | None
) -> Network:
    """Train the network itself. A run that is taken up from a checkpoint ends as an unbroken one would."""
    workshop, on_cpu = workshop or Workshop(), network.device.type == "cpu"
    accelerator = Accelerator(cpu=on_cpu, device_placement=False)
    with torch.random.fork_rng(), torch.enable_grad():
        torch.manual_seed(schedule.seed)
        learner = learner_for(network, schedule.rank)
        weights = [weight for weight in learner.parameters() if weight.requires_grad]
        optimizer = _optimizer(weights)
        peak = schedule.learning_rate * (_LOW_RANK_STEP if isinstance(learner, LowRank) else 1)
        name = f"{title} {len(workshop.losses) + 1}" if workshop.losses else title
        losses = workshop.losses[name] = workshop.restore(name, weights, optimizer)
        batches, saved_at = _batches(lengths, schedule), time.monotonic()
        cap = _TOKENS_AT_ONCE if on_cpu else network.token_cap
        for step in track(range(len(losses), len(batches)), title, len(batches), done=len(losses)):
            rng = Random(f"{schedule.seed} {step} {accelerator.process_index}")
            torch.manual_seed(rng.getrandbits(32))
            # Each process takes its share of the batch, and at least one text, so that all have gradients.
            batch = batches[step][accelerator.process_index :: accelerator.num_processes] or batches[step][:1]
            total = torch.zeros((), device=network.device)
            for part in fill_batches([lengths[index] for index in batch], cap, slack=2):
                for loss in lesson(learner, [batch[position] for position in part], rng):
                    (loss / schedule.batch_size).backward()
                    total += loss.detach()
            if accelerator.num_processes > 1:  # once a step, however many passes each process made
                for weight in (weight for weight in weights if weight.grad is not None):
                    weight.grad = accelerator.reduce(weight.grad, "sum")
                total = accelerator.reduce(total, "sum")
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            for group in optimizer.param_groups:
                group["lr"] = peak * _share_of_peak(step, len(batches))
            optimizer.step()
            optimizer.zero_grad()
            losses.append(float(total) / len(batches[step]))
            due = time.monotonic() > saved_at + CHECKPOINT_EVERY or len(losses) == len(batches)
            if due and accelerator.is_main_process:
                workshop.save(name, weights, optimizer)
                saved_at = time.monotonic()
    accelerator.wait_for_everyone()
    learner.finish()
    return network


def _optimizer(weights: Sequence[Tensor]) -> torch.optim.Optimizer:
    groups: list[dict[str, Any]] = [
        {"params": [weight for weight in weights if weight.ndim > 1]},
        {"params": [weight for weight in weights if weight.ndim < 2], "weight_decay": 0},
    ]
    return torch.optim.AdamW(groups, weight_decay=0.01, fused=True)


def _share_of_peak(step: int, steps: int) -> float:
    """The learning rate rises in a straight line, then falls in one."""
    rising = min(200, steps // 10)
    return (step + 1) / rising if step < rising else (steps - step) / (steps - rising)
