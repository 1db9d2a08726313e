"""A transformers sequence classifier as a victim."""

import hashlib
from collections.abc import Sequence
from functools import cache, partial

import numpy as np
from torch import nn

from unfool.data.labels import class_number
from unfool.errors import ModelError, UnfoolError, require_choice
from unfool.models.engine.accelerated import Accelerated
from unfool.models.engine.gradients import WordGradients
from unfool.models.engine.network import Network, to_numpy
from unfool.models.engine.packed_encoder import can_pack
from unfool.models.engine.precision import PRECISIONS, fastest_precision, supports_bf16, supports_int8
from unfool.models.victims.classifier import Classifier, Drafts, log_probabilities, renamed
from unfool.text.spans import Input

CLASSIFIER = "AutoModelForSequenceClassification"


def from_network(
    network: Network, name: str, labels: Sequence[str] | None = None, precision: str = "auto"
) -> Classifier:
    config = network.model.config
    if config.problem_type in ("multi_label_classification", "regression"):
        raise UnfoolError(
            f"{name} gives independent scores ({config.problem_type}), not one choice among classes. "
            f"Name the one that you care about with --for-label: {', '.join(config.id2label.values())}."
        )
    require_choice("precision", precision, PRECISIONS)
    if precision == "int8" and not supports_int8(network.device):
        raise UnfoolError("int8 needs an x86 processor with AVX2. Use --precision auto.")
    drafting = can_pack(network.model) and precision != "fp32"
    precision = fastest_precision(network.device) if precision == "auto" else precision
    if config.pad_token_id is None:  # decoder models find a padded text's last token by it
        config.pad_token_id = network.tokenizer.eos_token_id
    accelerated = cache(lambda: Accelerated(network, precision))  # predicting alone never builds it
    full = cache(network.in_full_precision)

    def exact(inputs: Sequence[Input]) -> np.ndarray:
        try:
            logits = network.map(network.tokenize(inputs), lambda batch, _: to_numpy(full()(**batch).logits))
        except (TypeError, ValueError, IndexError, RuntimeError) as error:
            raise ModelError(f"{name} raised {type(error).__name__}: {error}") from error
        return log_probabilities(np.array(logits))

    def draft(pairs: Sequence[tuple[Input, Input]], rough: bool) -> np.ndarray:
        return log_probabilities(accelerated().draft_logits(pairs, rough))

    own = tuple(config.id2label[number] for number in range(config.num_labels))
    return Classifier(
        name=name,
        fingerprint=fingerprint_of(network),
        labels=renamed(own if len(own) > 1 else (f"not {own[0]}", own[0]), labels),
        exact=exact,
        fast=lambda inputs: log_probabilities(accelerated().logits(inputs)),
        drafts=Drafts(partial(draft, rough=True), partial(draft, rough=False)) if drafting else None,
        gradients=WordGradients(network, lambda: accelerated().precision) if network.tokenizer.is_fast else None,
        visible_length=network.visible_length,
        unknown_token=network.tokenizer.unk_token or "[UNK]",
        precision=precision,
        network=network,
    )


def in_bf16(classifier: Classifier) -> Classifier | None:
    """A twin whose fast copy is fine enough to give answers; None if it is held to fp32, or has no use of bf16."""
    if not classifier.network or classifier.precision == "fp32" or not supports_bf16(classifier.network.device):
        return None
    return from_network(classifier.network, classifier.name, classifier.labels, "bf16")


def narrowed(network: Network, label: str, names: Sequence[str] | None) -> Network:
    """A twin of a multi-label network that gives one label's logit alone."""
    network = network.copy()
    config = network.model.config
    names = renamed(tuple(config.id2label[number] for number in range(config.num_labels)), names)
    if config.problem_type == "single_label_classification":
        raise UnfoolError("This model chooses one class, so --for-label does not apply. Use --only-class to audit one.")
    kept = [class_number(label, names)]
    *_, head = (m for m in network.model.modules() if isinstance(m, nn.Linear) and m.out_features == len(names))
    for part, weight in list(head.named_parameters()):
        setattr(head, part, nn.Parameter(weight.detach()[kept]))
    head.out_features = network.model.num_labels = 1
    config.id2label, config.label2id, config.problem_type = {0: names[kept[0]]}, {names[kept[0]]: 0}, None
    return network


def fingerprint_of(network: Network) -> str:
    """A hash of the start of every weight, which any training changes."""
    digest = hashlib.sha256()
    for weight in network.model.parameters():
        digest.update(to_numpy(weight.flatten()[:1024]).tobytes())
    return digest.hexdigest()[:16]
