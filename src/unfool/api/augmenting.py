"""Changed copies of a data set."""

from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import Any

from unfool.api.arguments import Place, columns_of, options_of, output_file
from unfool.data.questions import Question, open_questions, questions_of
from unfool.data.rows import Data, Table, open_table
from unfool.data.sources import Record
from unfool.defenses.randomizers import METHODS, Helpers, Randomizer
from unfool.edits.distractors import Distractors
from unfool.edits.scrambles import scrambled_pairs
from unfool.errors import UnfoolError, require_choice
from unfool.progress import track
from unfool.storage import digest, write_resumably
from unfool.text.spans import editable_field
from unfool.text.spelling import general_speller

_CHUNK = 512
_MAX_COPIES = 1000


def augment(
    data: Data, method: str, out: Place, copies: int = 1, seed: int = 0, overwrite: bool = False, **options: Any
) -> tuple[int, int]:
    """Write changed copies of each row as JSON Lines. Returns their number, and that of the rows that gave none."""
    if not 1 <= copies <= _MAX_COPIES:
        raise UnfoolError(f"--copies is {copies}; it must be from 1 to {_MAX_COPIES:,}.")
    require_choice("method", method, [*METHODS, "scramble", "distractor"])
    columns, rng, barren = columns_of(options), Random(seed), 0
    helpers, out = options_of(Helpers, options), output_file(out, overwrite, data)

    def counted(made: Iterator[list[Record]]) -> Iterator[Record]:
        nonlocal barren
        for records in made:
            barren += not records
            yield from records

    def records(done: int) -> Iterator[Record]:
        """The quick methods start over, and skip what is written."""
        start = done // copies if method in METHODS else 0
        if method == "distractor":
            made = _distracted(table, list(questions_of(table, columns)), copies, rng)
        elif method == "scramble":
            made = (_scrambled(editable_field(row.input), copies, rng) for row, _ in table)
        else:
            made = _randomized(table, start, Randomizer(method, general_speller(), helpers), copies, rng)
        return islice(counted(track(made, method, table.count, start)), done - start * copies, None)

    with (open_questions if method == "distractor" else open_table)(data, columns) as table:
        return write_resumably(out, digest([table.fingerprint, method, copies, seed, helpers]), records), barren


def _randomized(table: Table, start: int, randomize: Randomizer, copies: int, rng: Random) -> Iterator[list[Record]]:
    for chunk in table.chunks(max(1, _CHUNK // copies), start):
        drawn = iter(randomize([row.input for row, _ in chunk for _ in range(copies)], rng))
        for _, record in chunk:
            yield [table.with_text(record, editable_field(copy)) for copy in islice(drawn, copies)]


def _scrambled(text: str, copies: int, rng: Random) -> list[Record]:
    pairs = (pair for _ in range(copies) for pair in scrambled_pairs(text, rng))
    return [{"sentence1": one, "sentence2": other, "label": label} for (one, other), label in pairs]


def _distracted(table: Table, questions: list[Question], copies: int, rng: Random) -> Iterator[list[Record]]:
    distractors = Distractors(questions)
    for (_, record), question in zip(table, questions, strict=True):
        changed = filter(None, (distractors.added(question, rng) for _ in range(copies)))
        yield [table.with_text(record, one.context, premise=True) for one in changed]
