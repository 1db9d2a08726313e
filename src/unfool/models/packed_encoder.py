"""A lean forward pass for classifiers of the BERT family.

It reads packed tokens, so nothing is padded, and its last layer works on the class token alone.
"""

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from unfool.models.packing import Group, Packed
from unfool.models.precision import fast_linear

# In the lower layers an edit mostly affects its neighbours; higher up it reaches every token.
_SHARED_DEPTH = 0.7


class _Family(NamedTuple):
    """Where an architecture keeps its parts."""

    layers: str
    parts: str  # query, key, value, mix, norm, expand, activation, contract, norm
    head: Callable[[Any, Tensor], Tensor]


_BERT_PARTS = (
    "attention.self.query attention.self.key attention.self.value attention.output.dense "
    "attention.output.LayerNorm intermediate.dense intermediate.intermediate_act_fn output.dense output.LayerNorm"
)
_ROBERTA = _Family("encoder.layer", _BERT_PARTS, lambda model, first: model.classifier(first[:, None]))
FAMILIES = {
    "BertForSequenceClassification": _Family(
        "encoder.layer", _BERT_PARTS, lambda model, first: model.classifier(model.bert.pooler(first[:, None]))
    ),
    "DistilBertForSequenceClassification": _Family(
        "transformer.layer",
        "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
        "sa_layer_norm ffn.lin1 ffn.activation ffn.lin2 output_layer_norm",
        lambda model, first: model.classifier(model.pre_classifier(first).relu()),
    ),
    "RobertaForSequenceClassification": _ROBERTA,
    "XLMRobertaForSequenceClassification": _ROBERTA,
}


class _Layer:
    def __init__(self, parts: tuple[Any, ...], heads: int, precision: str, samples: Mapping[Any, Tensor]) -> None:
        query, key, value, mix, self._norm, expand, self._activation, contract, self._final_norm = parts
        self._heads = heads
        self._project, self._mix, self._expand, self._contract = (
            fast_linear(layers, precision, samples[layers[0]])
            for layers in ([query, key, value], [mix], [expand], [contract])
        )

    def __call__(self, rows: Tensor, groups: list[Group], only: Tensor | None) -> Tensor:
        """The layer's output for all rows, or `only` for those of the class tokens."""
        queries, keys, values = self._project(rows).view(len(rows), 3, self._heads, -1).unbind(1)
        mixed = torch.empty_like(rows)
        for asking, asked in groups:
            asking = asking if only is None else asking[:, :1]
            attended = nn.functional.scaled_dot_product_attention(
                _gather(queries, asking), _gather(keys, asked), _gather(values, asked)
            )
            mixed.index_copy_(0, asking.flatten(), attended.transpose(1, 2).reshape(asking.numel(), -1))
        if only is not None:
            rows, mixed = rows[only], mixed[only]
        rows = self._norm(self._mix(mixed).add_(rows))
        output: Tensor = self._final_norm(self._contract(self._activation(self._expand(rows))).add_(rows))
        return output


def _gather(rows: Tensor, index: Tensor) -> Tensor:
    """The indexed rows as (texts, heads, tokens, width)."""
    return rows.index_select(0, index.flatten()).unflatten(0, index.shape).transpose(1, 2)


class PackedEncoder:
    """Shares the model's embeddings and head. `samples` holds typical inputs of each linear layer."""

    def __init__(self, model: Any, precision: str, samples: Mapping[Any, Tensor]) -> None:
        self._model, self._family = model, FAMILIES[type(model).__name__]
        parts = attrgetter(*self._family.parts.split())
        self._layers = [
            _Layer(parts(layer), model.config.num_attention_heads, precision, samples)
            for layer in attrgetter(self._family.layers)(model.base_model)
        ]

    def __call__(self, batch: Packed) -> Tensor:
        embeddings = self._model.base_model.embeddings
        first_position = getattr(embeddings, "padding_idx", -1) + 1  # RoBERTa counts from its padding index
        columns = {"input_ids": batch.ids[:, None], "position_ids": batch.positions[:, None] + first_position}
        if hasattr(embeddings, "token_type_embeddings"):
            columns["token_type_ids"] = batch.types[:, None]
        rows, layout = embeddings(**columns)[:, 0], batch.layout
        for number, layer in enumerate(self._layers):
            if batch.unshared and number == int(_SHARED_DEPTH * len(self._layers)):
                copied, layout = batch.unshared
                rows = rows[copied]
            rows = layer(rows, layout.groups, layout.first_rows if layer is self._layers[-1] else None)
        return self._family.head(self._model, rows)
