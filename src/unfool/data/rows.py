"""Records to rows: choosing the columns, and sampling."""

import random
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from unfool.data.formats import Record, column_key, read_records
from unfool.errors import UnfoolError

Data = str | PathLike[str] | Iterable[Mapping[str, Any] | str]
T = TypeVar("T")

MAX_CHARACTERS = 200_000
_TEXT_COLUMNS = (
    "hypothesis",
    "sentence2",
    "text",
    "adversarial",
    "sentence",
    "review",
    "message",
    "comment",
    "tweet",
)
_PREMISE_COLUMNS = ("premise", "sentence1")
_LABEL_COLUMNS = ("label", "labels", "goldlabel", "class", "sentiment", "target")


class Columns(NamedTuple):
    """The columns that the user named. The others are found by their usual names."""

    text: str | None = None
    label: str | None = None
    premise: str | None = None


class Row(NamedTuple):
    id: int
    input: str | tuple[str, str]
    label: Any  # as written, until `labels.match_labels` makes it a class number


def read_rows(data: Data, columns: Columns = Columns(), labelled: bool = True) -> list[Row]:  # noqa: B008
    """Read a file, or a list of dictionaries or texts."""
    if isinstance(data, str | PathLike):
        wanted = [column_key(columns.text)] if columns.text else []
        source, records = str(data), read_records(Path(data), [*wanted, *_TEXT_COLUMNS])
    else:
        source, records = "The data", [_as_record(item) for item in data]
    if not records:
        raise UnfoolError(f"{source} has no rows. Give a file with a text in each row.")
    found = {column_key(name): str(name) for name in dict.fromkeys(n for record in records for n in record)}

    def choose(role: str, given: str | None, usual: Sequence[str], required: bool) -> str | None:
        key = next((key for key in ([column_key(given)] if given else usual) if key in found), None)
        if key is None and (given or required):
            raise _missing_column(source, role, given, list(found.values()))
        return key

    text = choose("text", columns.text, _TEXT_COLUMNS, required=True)
    premise = choose("premise", columns.premise, [key for key in _PREMISE_COLUMNS if key != text], required=False)
    label = choose("label", columns.label, _LABEL_COLUMNS, required=labelled)
    keys = {name: column_key(name) for record in records for name in record}
    rows = []
    for number, record in enumerate(records):
        cells: dict[str | None, Any] = {keys[name]: value for name, value in record.items()}
        if absent := [found[key] for key in (premise, text) if key and key not in cells]:
            raise UnfoolError(f"{source}, row {number}, has no {absent[0]!r}. Add it, or remove the row.")
        fields = [_as_text(cells[key], source, number) for key in (premise, text) if key]
        rows.append(Row(number, (fields[0], fields[1]) if premise else fields[0], cells.get(label)))
    return rows


def _as_record(item: object) -> Record:
    if not isinstance(item, str | Mapping):
        raise UnfoolError(f"Cannot read the row {item!r:.60}. Give dictionaries such as {{'text': ..., 'label': ...}}.")
    return {"text": item} if isinstance(item, str) else dict(item)


def _as_text(value: object, source: str, number: int) -> str:
    if isinstance(value, list | dict):
        raise UnfoolError(f"{source}, row {number}, has {value!r:.60} for a text. Choose another --text-column.")
    text = "" if value is None else str(value).encode(errors="replace").decode()  # half an emoji becomes "?"
    if len(text) > MAX_CHARACTERS:
        raise UnfoolError(
            f"{source}, row {number}, has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}. Split the text."
        )
    return text


def _missing_column(source: str, role: str, given: str | None, found: list[str]) -> UnfoolError:
    problem = f"has no column {given!r}" if given else f"has no {role} column"
    remedy = f"Name the right one with --{role}-column, or add a header if the first row is data."
    if role == "label" and len(found) == 1:
        remedy = "Add labels, or let `unfool predict` label the texts with the model's own answers."
    return UnfoolError(f"{source} {problem}. Its columns are: {', '.join(f'{n!r:.40}' for n in found)}. {remedy}")


def sample(items: Sequence[T], limit: int | None, seed: int) -> list[T]:
    """A seeded sample in the original order; everything, if there are no more than `limit`."""
    if limit is None or len(items) <= limit:
        return list(items)
    return [items[index] for index in sorted(random.Random(seed).sample(range(len(items)), limit))]
