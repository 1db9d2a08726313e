"""Training a classifier of texts or pairs."""

from collections.abc import Sequence

import torch

from unfool.data.labels import label_key
from unfool.data.rows import Row, sample
from unfool.errors import UnfoolError
from unfool.models.network import Network
from unfool.models.transformer import CLASSIFIER

_SET_ASIDE_SHARE, _MAX_SET_ASIDE = 0.1, 500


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


def set_aside(rows: Sequence[Row], seed: int) -> tuple[list[Row], list[Row]]:
    """Rows to train on, and rows to validate on. Repeats of a text stay on one side."""
    inputs = list(dict.fromkeys(row.input for row in rows))
    aside = set(sample(inputs, min(_MAX_SET_ASIDE, int(_SET_ASIDE_SHARE * len(inputs))), seed))
    return [row for row in rows if row.input not in aside], [row for row in rows if row.input in aside]
