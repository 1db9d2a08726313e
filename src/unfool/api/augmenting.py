"""Randomized copies of a data set."""

from collections.abc import Iterator
from random import Random
from typing import Any

from unfool.api.arguments import Place, columns_of, options_of, output_file
from unfool.data.rows import Data, open_table
from unfool.defenses.randomizers import Helpers, Randomizer
from unfool.errors import UnfoolError
from unfool.progress import track
from unfool.storage import write_json_lines
from unfool.text.spans import editable_field
from unfool.text.spelling import general_speller

_CHUNK = 512
_MAX_COPIES = 1000


def augment(data: Data, method: str, out: Place, copies: int = 1, seed: int = 0, **options: Any) -> int:
    """Write randomized copies of each row as JSON Lines, with its other columns, and return their number."""
    if not 1 <= copies <= _MAX_COPIES:
        raise UnfoolError(f"--copies is {copies}; it must be from 1 to {_MAX_COPIES:,}.")
    with open_table(data, columns_of(options)) as table:
        out, rng = output_file(out, data), Random(seed)
        randomize = Randomizer(method, general_speller(), options_of(Helpers, options))

        def records() -> Iterator[dict[str, Any]]:
            for chunk in table.chunks(max(1, _CHUNK // copies)):
                rows = [pair for pair in chunk for _ in range(copies)]
                for (_, record), copy in zip(rows, randomize([row.input for row, _ in rows], rng), strict=True):
                    yield table.with_text(record, editable_field(copy))

        return write_json_lines(out, track(records(), method, copies * table.count))
