"""Laying out a batch as one matrix of tokens, with no padding."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

_REACH = 1  # tokens on each side of an edit that a draft computes again


class Tokens(NamedTuple):
    ids: list[int]
    types: list[int]


class Group(NamedTuple):
    """Texts of one shape, which attend in one call. Each line lists rows of the matrix."""

    queries: Tensor
    keys: Tensor


class Packed(NamedTuple):
    ids: Tensor
    types: Tensor
    positions: Tensor
    groups: list[Group]
    first_rows: Tensor  # of each text's class token


def _common_prefix(one: list[int], other: list[int]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def changed_range(base: list[int], edited: list[int]) -> tuple[range, int]:
    """Positions of `edited` around its difference from `base`, and how far the tail has moved."""
    head = _common_prefix(base, edited)
    tail = _common_prefix(base[head:][::-1], edited[head:][::-1])
    changed = range(max(1, head - _REACH), min(len(edited), len(edited) - tail + _REACH))
    return changed, len(edited) - len(base)


def pack(texts: Sequence[Tokens], bases: Sequence[int | None], device: torch.device) -> Packed:
    """Give each token a row.

    A text whose entry in `bases` names an earlier text is a draft. Only its class token and the
    tokens around its edit get rows; for the others it attends to the rows of its base.
    """
    ids: list[int] = []
    types: list[int] = []
    positions: list[int] = []
    first_rows: list[int] = []
    shapes: dict[tuple[int, int], list[tuple[range, list[int]]]] = defaultdict(list)
    for text, base in zip(texts, bases, strict=True):
        first, length = len(ids), len(text.ids)
        if base is None:
            own, keys = list(range(length)), list(range(first, first + length))
        else:
            changed, moved = changed_range(texts[base].ids, text.ids)
            own, lent = [0, *changed], first_rows[base]
            keys = [
                *range(first, first + len(own)),
                *range(lent + 1, lent + changed.start),
                *range(lent + changed.stop - moved, lent + length - moved),
            ]
        first_rows.append(first)
        ids += [text.ids[position] for position in own]
        types += [text.types[position] for position in own]
        positions += own
        shapes[len(own), len(keys)].append((range(first, len(ids)), keys))

    def tensor(values: Sequence[object]) -> Tensor:
        return torch.from_numpy(np.array(values, dtype=np.int64)).to(device)

    groups = [Group(*map(tensor, zip(*members, strict=True))) for members in shapes.values()]
    return Packed(tensor(ids), tensor(types), tensor(positions), groups, tensor(first_rows))
