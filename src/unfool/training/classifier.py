"""Training a classifier of texts or pairs."""

from collections.abc import Sequence
from copy import copy, deepcopy

import torch

from unfool.data.labels import label_key
from unfool.errors import UnfoolError
from unfool.models.engine.network import Network, two_sided
from unfool.models.victims.transformer import CLASSIFIER
from unfool.text.spans import Input
from unfool.training.fit import Schedule, fit
from unfool.training.workshop import Workshop


def with_classes(network: Network, names: Sequence[str]) -> Network:
    """The same weights under these class names."""
    model = copy(network.model)
    model.config = config = deepcopy(model.config)
    if len(names) == config.num_labels:
        config.id2label = dict(enumerate(names))
        config.label2id = {name: number for number, name in enumerate(names)}
    return Network(model, network.tokenizer)


def new_classifier(base: str, names: Sequence[str], seed: int) -> Network:
    """A pretrained encoder with a head for these classes. A head that it already has is kept if it fits."""
    if len(names) < 2:
        raise UnfoolError(f"The labels name {len(names)} class; training needs two or more. Check --label-column.")
    network = Network.load_to_train(base, CLASSIFIER, seed, num_labels=len(names))
    own = list(network.model.config.id2label.values())
    same_classes = sorted(map(label_key, own)) == sorted(map(label_key, names))
    network = with_classes(network, own if same_classes else names)
    network.model.config.problem_type = "single_label_classification"
    return network


def fit_classifier(
    network: Network, inputs: Sequence[Input], labels: Sequence[int], schedule: Schedule, title: str, workshop: Workshop
) -> Network:
    wanted = torch.as_tensor(labels, device=network.device)

    def loss(logits: torch.Tensor, indices: list[int]) -> torch.Tensor:
        return torch.nn.functional.cross_entropy(two_sided(logits), wanted[indices], reduction="sum")

    return fit(network, network.tokenize(inputs, schedule.max_length), loss, schedule, title, workshop)
