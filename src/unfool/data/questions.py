"""Rows for extractive question answering."""

import json
from ast import literal_eval
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import regex

from unfool.data.rows import Columns, Data, Table, open_table
from unfool.errors import UnfoolError


class Question(NamedTuple):
    id: int
    context: str
    question: str
    answers: tuple[str, ...]
    """Every accepted answer. With none, the row is unlabelled."""
    span: tuple[int, int] | None
    """Where the context has the first answer that it has at all."""
    category: str | None = None


def read_questions(data: Data, columns: Columns = Columns(), category: str | None = None) -> list[Question]:  # noqa: B008
    with open_questions(data, columns) as table:
        return list(questions_of(table, columns, category))


def open_questions(data: Data, columns: Columns) -> AbstractContextManager[Table]:
    return open_table(data, Columns(columns.text or "question", None, columns.premise or "context"))


def questions_of(table: Table, columns: Columns, category: str | None = None) -> Iterator[Question]:
    answers = table.choose("label", columns.label, ("answers", "answer", "answertext"), required=True)
    kind = table.choose("category", category, ["category"])
    for row, record in table:
        cells, (context, question) = table.cells(record), row.input  # type: ignore[str-unpack]
        try:
            found = [(text, start) for text, start in _answers(cells.get(answers), cells.get("answerstart")) if text]
        except (LookupError, SyntaxError, TypeError, ValueError) as error:
            raise UnfoolError(
                f"{table.source}, row {row.id}, has the answers {cells[answers]!r:.60}. Give a text, a list of texts, "
                'or {"text": [...], "answer_start": [...]}.'
            ) from error
        span = next(filter(None, (_locate(text, start, context) for text, start in found)), None)
        yield Question(row.id, context, question, tuple(text for text, _ in found), span, cells.get(kind))


def _answers(cell: Any, start: Any) -> Iterator[tuple[str, int]]:
    """Texts with their offsets, in any of the shapes that SQuAD is passed around in."""
    match cell:
        case None:
            return
        case str() if cell.startswith(('{"', '[{"', '["')) or cell == "[]":
            yield from _answers(json.loads(cell), start)
        case str() if cell.startswith(("{'", "[{'", "['")):  # as pandas writes it into a CSV file
            yield from _answers(literal_eval(cell), start)
        case str() | int() | float():
            yield str(cell).strip(), int(float(start or 0))
        case {"text": str(text)}:
            yield from _answers(text, cell.get("answer_start"))
        case {"text": texts}:
            starts = cell.get("answer_start", ())
            yield from ((str(text).strip(), int(starts[at]) if len(starts) else 0) for at, text in enumerate(texts))
        case dict():
            raise KeyError("text")
        case _:
            yield from (answer for one in cell for answer in _answers(one, None))


def _locate(answer: str, stated: int, context: str) -> tuple[int, int] | None:
    """The occurrence nearest to the stated offset: in its own letter case, or else in any."""
    if stated > 0 and context.startswith(answer, stated):
        return stated, stated + len(answer)
    spelt = regex.escape(answer)
    for pattern in (rf"(?<!\w){spelt}(?!\w)", rf"(?i)(?<!\w){spelt}(?!\w)"):
        if spans := [match.span() for match in regex.finditer(pattern, context)]:
            return min(spans, key=lambda span: abs(span[0] - stated))
    return None
