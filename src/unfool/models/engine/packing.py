"""Laying out a batch as one matrix of tokens, with no padding."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

_REACH = 1  # tokens on each side of an edit that a draft computes again
DRAFT_TOKENS = 5  # that makes about so many in all, with the class token


class Tokens(NamedTuple):
    ids: list[int]
    types: list[int]


class Group(NamedTuple):
    """Texts of one shape, which attend in one call. Each line lists rows of the matrix."""

    queries: Tensor
    keys: Tensor  # the very same tensor, if the texts borrow no rows


class Layout(NamedTuple):
    groups: list[Group]
    first_rows: Tensor  # of the class tokens whose answers are wanted


class Packed(NamedTuple):
    ids: Tensor
    types: Tensor
    positions: Tensor
    layout: Layout
    unshared: tuple[Tensor, Layout] | None
    """For the layers where drafts stop sharing rows: which rows to copy, and their layout after that."""


def _common_prefix(one: list[int], other: list[int]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def changed_range(base: list[int], edited: list[int]) -> range:
    """Positions of `edited` around its difference from `base`."""
    head = _common_prefix(base, edited)
    tail = _common_prefix(base[head:][::-1], edited[head:][::-1])
    return range(max(1, head - _REACH), min(len(edited), len(edited) - tail + _REACH))


def packed_batches(texts: Sequence[Tokens], cap: int, device: torch.device) -> Iterator[tuple[list[int], Packed]]:
    """Whole texts in batches of about `cap` tokens, each with the indices of its texts in the order of its rows."""
    batch, rows = [], 0
    for count, index in enumerate(sorted(range(len(texts)), key=lambda index: len(texts[index].ids)), 1):
        batch.append(index)
        rows += len(texts[index].ids)
        if rows >= cap or count == len(texts):
            yield batch, pack([[texts[index]] for index in batch], device)
            batch, rows = [], 0


def pack(families: Sequence[Sequence[Tokens]], device: torch.device, unshare: bool = False) -> Packed:
    """Give each token a row. A family is one text, or a base followed by drafts of edits to it.

    Of a draft, only the class token and the tokens around its edit get rows; for the others it
    attends to the rows of its base. Answers are wanted for drafts and lone texts, not for bases.
    """
    ids: list[int] = []
    types: list[int] = []
    positions: list[int] = []
    members: list[tuple[range, Sequence[int]]] = []  # each text's own rows, and the rows that it attends to
    wanted: list[Sequence[int]] = []
    for family in families:
        base, lent = family[0], len(ids)
        for number, text in enumerate(family):
            changed = changed_range(base.ids, text.ids) if number else range(1, len(text.ids))
            own = [0, *changed]
            rows = range(len(ids), len(ids) + len(own))
            tail = lent + changed.stop + len(base.ids) - len(text.ids)
            keys = [*rows, *range(lent + 1, lent + changed.start), *range(tail, lent + len(base.ids))]
            members.append((rows, keys))
            if number or len(family) == 1:
                wanted.append(keys)
            ids += [text.ids[position] for position in own]
            types += [text.types[position] for position in own]
            positions += own

    def tensor(values: Sequence[object]) -> Tensor:
        return torch.from_numpy(np.array(values, dtype=np.int64)).to(device)

    def layout(texts: Iterable[tuple[range, Sequence[int]]], answered: Iterable[Sequence[int]]) -> Layout:
        shapes = defaultdict(list)
        for rows, keys in texts:
            shapes[len(rows), len(keys)].append((rows, keys))
        groups = []
        for (own, seen), shape in shapes.items():
            queries = tensor([rows.start for rows, _ in shape])[:, None] + torch.arange(own, device=device)
            groups.append(Group(queries, queries if own == seen else tensor([keys for _, keys in shape])))
        return Layout(groups, tensor([keys[0] for keys in answered]))

    unshared = None
    if unshare:
        ends = accumulate(map(len, wanted))
        whole = [range(end - len(keys), end) for keys, end in zip(wanted, ends, strict=True)]
        unshared = (
            tensor([row for keys in wanted for row in keys]),
            layout(zip(whole, whole, strict=True), whole),
        )
    return Packed(tensor(ids), tensor(types), tensor(positions), layout(members, wanted), unshared)
