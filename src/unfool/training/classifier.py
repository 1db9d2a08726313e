"""Training a classifier of texts or pairs."""

from collections.abc import Sequence

import numpy as np
import torch

from unfool.data.labels import label_key
from unfool.errors import UnfoolError
from unfool.models.network import Network
from unfool.models.transformer import CLASSIFIER
from unfool.text.spans import Input
from unfool.training.fit import Schedule, fit


def name_classes(network: Network, names: Sequence[str]) -> None:
    config = network.model.config
    if len(names) == config.num_labels:
        config.id2label = dict(enumerate(names))
        config.label2id = {name: number for number, name in enumerate(names)}


def new_classifier(base: str, names: Sequence[str], seed: int) -> Network:
    """A pretrained encoder with a head for these classes. A head that it already has is kept if it fits."""
    if len(names) < 2:
        raise UnfoolError(f"The labels name {len(names)} class; training needs two or more. Check --label-column.")
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = Network.load(base, CLASSIFIER, trained=False, num_labels=len(names), ignore_mismatched_sizes=True)
    own = list(network.model.config.id2label.values())
    same_classes = sorted(map(label_key, own)) == sorted(map(label_key, names))
    name_classes(network, own if same_classes else names)
    network.model.config.problem_type = "single_label_classification"
    return network


def fit_classifier(
    network: Network, inputs: Sequence[Input], targets: Sequence[int] | np.ndarray, schedule: Schedule, title: str
) -> Network:
    """`targets` holds a class for each input, or a row of probabilities."""
    wanted = torch.as_tensor(targets, device=network.device)

    def loss(logits: torch.Tensor, indices: list[int]) -> torch.Tensor:
        if logits.shape[1] == 1:  # one sigmoid
            logits = torch.nn.functional.pad(logits, (1, 0))
        return torch.nn.functional.cross_entropy(logits, wanted[indices], reduction="sum")

    return fit(network, network.tokenize(inputs), loss, schedule, title)
