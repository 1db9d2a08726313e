"""Fine-tuning, for every task."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import get_linear_schedule_with_warmup

from unfool.errors import UnfoolError
from unfool.models.network import Network, fill_batches
from unfool.models.precision import supports_bf16
from unfool.progress import track
from unfool.text.spans import Input

_SORTED_TOGETHER = 50  # batches; within so many, texts are sorted by length to spare padding
_TOKENS_AT_ONCE = 4096  # on a processor; a larger batch is worked through in parts


@dataclass(frozen=True)
class Schedule:
    epochs: int = 2
    learning_rate: float = 5e-5
    batch_size: int = 32
    frozen_share: float = 0.0
    """The share of the layers, from the bottom, that stay as they are. The embeddings go with them."""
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


def _freeze_bottom(model: Any, share: float) -> None:
    stacks = [module for module in model.base_model.modules() if isinstance(module, nn.ModuleList)]
    layers = max(stacks, key=len, default=nn.ModuleList())
    if count := int(share * len(layers)):
        layers[:count].requires_grad_(False).eval()
        getattr(model.base_model, "embeddings", model.get_input_embeddings()).requires_grad_(False).eval()


def fit(network: Network, inputs: Sequence[Input], labels: Sequence[int], schedule: Schedule, title: str) -> None:
    """Train the network in place."""
    texts = network.tokenize(inputs)
    lengths = [len(text.ids) for text in texts]
    on_cpu = network.device.type == "cpu"
    accelerator = Accelerator(cpu=on_cpu, device_placement=False)
    network.model.float().train()
    _freeze_bottom(network.model, schedule.frozen_share)
    weights = [weight for weight in network.model.parameters() if weight.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": [w for w in weights if w.ndim > 1]},
        {"params": [w for w in weights if w.ndim < 2], "weight_decay": 0},
    ]
    optimizer = torch.optim.AdamW(groups, schedule.learning_rate, weight_decay=0.01, fused=True)
    batches: Any = _batches(lengths, schedule)
    model, stepper, loader = accelerator.prepare(
        network.model, optimizer, DataLoader(batches, batch_size=1, collate_fn=lambda one: one[0])
    )
    rates = get_linear_schedule_with_warmup(optimizer, len(loader) // 10, len(loader))

    with torch.random.fork_rng():
        torch.manual_seed(schedule.seed)
        for batch in track(loader, title, len(loader)):
            for part in fill_batches(
                [lengths[i] for i in batch], _TOKENS_AT_ONCE if on_cpu else network.token_cap, slack=2
            ):
                indices = [batch[position] for position in part]
                with torch.autocast(network.device.type, torch.bfloat16, supports_bf16(network.device)):
                    logits = model(**network.pad([texts[index] for index in indices])).logits
                accelerator.backward(_loss(logits, [labels[index] for index in indices]) / schedule.batch_size)
            accelerator.clip_grad_norm_(weights, 1.0)
            stepper.step()
            rates.step()
            stepper.zero_grad()
    network.model.eval().requires_grad_(True)


def _loss(logits: Tensor, labels: list[int]) -> Tensor:
    if logits.shape[1] == 1:  # one sigmoid
        logits = nn.functional.pad(logits, (1, 0))
    return nn.functional.cross_entropy(logits.float(), torch.tensor(labels, device=logits.device), reduction="sum")
