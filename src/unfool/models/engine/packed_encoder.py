"""A lean forward pass for encoders of the BERT family.

It reads packed tokens, so nothing is padded, and a classifier's last layer works on the class token alone.
"""

import copy
from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers.activations import GELUActivation

from unfool.models.engine.packing import Group, Packed
from unfool.models.engine.precision import Int8Linear, fast_linear, working_type

# In the lower layers an edit mostly affects its neighbours; higher up it reaches every token.
_SHARED_DEPTH = 0.7
_SHORT = 48  # tokens; up to here, a kernel made for the shape costs more than it saves
_ROW_STEP = 32  # oneDNN compiles a kernel for each number of rows, so the numbers are kept few


class _Family(NamedTuple):
    """Where an architecture keeps its parts."""

    layers: str
    parts: str  # query, key, value, mix, norm, expand, activation, contract, norm
    head: Callable[[Any, Tensor], Tensor]  # of its sequence classifier


_BERT_PARTS = (
    "attention.self.query attention.self.key attention.self.value attention.output.dense "
    "attention.output.LayerNorm intermediate.dense intermediate.intermediate_act_fn output.dense output.LayerNorm"
)
_ROBERTA = _Family("encoder.layer", _BERT_PARTS, lambda model, first: model.classifier(first[:, None]))
_FAMILIES = {
    "bert": _Family(
        "encoder.layer", _BERT_PARTS, lambda model, first: model.classifier(model.bert.pooler(first[:, None]))
    ),
    "distilbert": _Family(
        "transformer.layer",
        "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
        "sa_layer_norm ffn.lin1 ffn.activation ffn.lin2 output_layer_norm",
        lambda model, first: model.classifier(model.pre_classifier(first).relu()),
    ),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
}


def can_pack(model: Any) -> bool:
    stock = type(model).__module__.startswith("transformers.") and not getattr(model.config, "is_decoder", False)
    return stock and model.config.model_type in _FAMILIES and model.dtype == torch.float32


class _Layer:
    def __init__(self, parts: tuple[Any, ...], heads: int, linear: Callable[..., Any], own: Callable[..., Any]) -> None:
        query, key, value, mix, norm, expand, self._activation, contract, final_norm = parts
        self._heads = heads
        self._norm, self._final_norm = own(norm), own(final_norm)
        self._project, self._mix, self._expand, self._contract = map(
            linear, ([query, key, value], [mix], [expand], [contract])
        )

    def __call__(self, rows: Tensor, groups: list[Group], only: Tensor | None) -> Tensor:
        """The layer's output for all rows, or `only` for those of the class tokens."""
        projected = self._project(rows).view(len(rows), 3, self._heads, -1)
        mixed = self._attend(projected, groups, first_only=only is not None)
        if only is not None:
            rows, mixed = _rounded_up(rows[only]), _rounded_up(mixed[only])
        rows = self._norm(self._mix(mixed) + rows)
        output: Tensor = self._final_norm(self._feed_forward(rows) + rows)
        return output

    def _feed_forward(self, rows: Tensor) -> Any:
        wide = self._expand(rows)
        if isinstance(self._contract, Int8Linear) and type(self._activation) is GELUActivation:
            # The wide rows are in fp32 here, and fresh memory for them would cost more than the arithmetic.
            return self._contract(torch.ops.aten.gelu_(wide), overwrite=True)
        return self._contract(self._activation(wide))

    @staticmethod
    def _attend(projected: Tensor, groups: list[Group], first_only: bool) -> Tensor:
        mixed = projected.new_zeros(len(projected), projected[0, 0].numel())
        whole = all(asking is asked for asking, asked in groups)
        if whole:  # texts that share no rows take one gather for all
            order = torch.cat([asking.flatten() for asking, _ in groups])
            parts = projected.index_select(0, order).split([asking.numel() for asking, _ in groups])
            shaped = (part.unflatten(0, asking.shape) for part, (asking, _) in zip(parts, groups, strict=True))
            triples = [part.permute(2, 0, 3, 1, 4).unbind() for part in shaped]
        else:
            queries, keys, values = projected.unbind(1)
            triples = [(_gather(queries, a), _gather(keys, b), _gather(values, b)) for a, b in groups]
        kept = slice(1 if first_only else None)
        attended = [_attention(q[:, :, kept], k, v).transpose(1, 2).flatten(0, 1) for q, k, v in triples]
        places = torch.cat([asking[:, kept].flatten() for asking, _ in groups])
        return mixed.index_copy_(0, places, torch.cat(attended).flatten(1))


def _attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    long = queries.shape[2] > _SHORT
    if queries.is_cuda or (long and queries.dtype == torch.float32 and not queries.requires_grad):
        return nn.functional.scaled_dot_product_attention(queries, keys, values)
    # On a processor the fused kernel is slow for short texts and for bf16, and very slow for gradients.
    if long:
        return ((queries * queries.shape[3] ** -0.5) @ keys.transpose(2, 3)).softmax(-1) @ values
    scores = queries.float() @ keys.float().transpose(2, 3) * queries.shape[3] ** -0.5
    return (scores.softmax(-1) @ values.float()).to(values.dtype)


def _rounded_up(rows: Tensor) -> Tensor:
    return nn.functional.pad(rows, (0, 0, 0, -len(rows) % _ROW_STEP))


def _gather(rows: Tensor, index: Tensor) -> Tensor:
    """The indexed rows as (texts, heads, tokens, width)."""
    return rows.index_select(0, index.flatten()).unflatten(0, index.shape).transpose(1, 2)


class PackedEncoder:
    """Shares the model's embeddings and head. For int8, `samples` holds typical inputs of each linear layer."""

    def __init__(
        self,
        model: Any,
        precision: str,
        samples: Mapping[Any, Tensor] | None = None,
        make_linear: Callable[[list[nn.Linear]], nn.Module] | None = None,
        train_norms: bool = False,
    ) -> None:
        self._model, self._family = model, _FAMILIES[model.config.model_type]
        self._dtype, parts = working_type(precision), attrgetter(*self._family.parts.split())

        def linear(layers: list[nn.Linear]) -> nn.Module:
            return fast_linear(layers, precision, (samples or {}).get(layers[0]))

        def norm(layer: nn.Module) -> nn.Module:
            return layer if train_norms else copy.deepcopy(layer).to(self._dtype).requires_grad_(False)

        self._layers = [
            _Layer(parts(layer), model.config.num_attention_heads, make_linear or linear, norm)
            for layer in attrgetter(self._family.layers)(model.base_model)
        ]

    def logits(self, batch: Packed, vectors: Tensor | None = None) -> Tensor:
        """A sequence classifier's answers. `vectors` stand in for the tokens' embeddings."""
        return self._family.head(self._model, self.states(batch, vectors, first_only=True))

    def states(self, batch: Packed, vectors: Tensor | None = None, first_only: bool = False) -> Tensor:
        """The last layer's row for each token, or for each class token."""
        embeddings = self._model.base_model.embeddings
        first_position = getattr(embeddings, "padding_idx", -1) + 1  # RoBERTa counts from its padding index
        vectors = embeddings.word_embeddings(batch.ids) if vectors is None else vectors
        vectors = vectors + embeddings.position_embeddings(batch.positions + first_position)
        if hasattr(embeddings, "token_type_embeddings"):
            vectors = vectors + embeddings.token_type_embeddings(batch.types)
        rows, layout = _rounded_up(embeddings.LayerNorm(vectors).to(self._dtype)), batch.layout
        for number, layer in enumerate(self._layers):
            if batch.unshared and number == int(_SHARED_DEPTH * len(self._layers)):
                copied, layout = batch.unshared
                rows = _rounded_up(rows[copied])
            rows = layer(rows, layout.groups, layout.first_rows if first_only and layer is self._layers[-1] else None)
        return rows[: len(layout.first_rows if first_only else batch.ids)].float()
