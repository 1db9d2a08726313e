"""Records to rows: choosing the columns, and sampling."""

import random
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from unfool.data.formats import column_key, open_records
from unfool.data.sources import Record, held_records, hub_data, names_hub_data
from unfool.errors import UnfoolError
from unfool.storage import digest

Data = str | PathLike[str] | Iterable[Mapping[str, Any] | str]
T = TypeVar("T")

MAX_CHARACTERS = 200_000
_SET_ASIDE_SHARE, _MAX_SET_ASIDE = 0.1, 500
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


class Table:
    """Records whose columns are known. It can be run through many times, and holds none of them."""

    def __init__(self, source: str, records: Callable[[], Iterator[Record]], columns: Columns, labelled: bool) -> None:
        self.source, self.records, self.count = source, records, 0
        names: Record = {}
        for record in records():
            names |= record
            self.count += 1
        if not self.count:
            raise UnfoolError(f"{source} has no rows. Give a file with a text in each row.")
        self._keys = {name: column_key(name) for name in names}
        self._found = {key: str(name) for name, key in self._keys.items()}
        self._text = self.choose("text", columns.text, _TEXT_COLUMNS, required=True)
        self._premise = self.choose("premise", columns.premise, [k for k in _PREMISE_COLUMNS if k != self._text])
        self._label = self.choose("label", columns.label, _LABEL_COLUMNS, required=labelled)

    def choose(self, role: str, given: str | None, usual: Sequence[str], required: bool = False) -> str | None:
        """The key of the column that the user named, or else of the first usual one."""
        key = next((key for key in ([column_key(given)] if given else usual) if key in self._found), None)
        if key is None and (given or required):
            raise _missing_column(self.source, role, given, list(self._found.values()))
        return key

    def cells(self, record: Record) -> dict[str | None, Any]:
        return {self._keys[name]: value for name, value in record.items()}

    def with_text(self, record: Record, text: str, premise: bool = False) -> Record:
        key = self._premise if premise else self._text
        return {name: text if self._keys[name] == key else value for name, value in record.items()}

    def __iter__(self) -> Iterator[tuple[Row, Record]]:
        wanted = [key for key in (self._premise, self._text) if key]
        for number, record in enumerate(self.records()):
            cells = self.cells(record)
            if absent := [self._found[key] for key in wanted if key not in cells]:
                raise UnfoolError(f"{self.source}, row {number}, has no {absent[0]!r}. Add it, or remove the row.")
            *premise, text = (as_text(cells[key], self.source, number) for key in wanted)
            yield Row(number, (premise[0], text) if premise else text, cells.get(self._label)), record

    @cached_property
    def fingerprint(self) -> str:
        return digest(self)

    def chunks(self, size: int, start: int = 0) -> Iterator[list[tuple[Row, Record]]]:
        """Every row is checked before the first chunk, so a bad one costs no work."""
        _ = self.fingerprint
        rows = islice(self, start, None)
        return iter(lambda: list(islice(rows, size)), [])


@contextmanager
def open_table(data: Data, columns: Columns = Columns(), labelled: bool = False) -> Iterator[Table]:  # noqa: B008
    """Open a file, a Hub data set, or rows that are in memory."""
    if isinstance(data, str | PathLike) and names_hub_data(Path(data)):
        yield Table(str(data), hub_data(Path(data).as_posix()).__iter__, columns, labelled)
    elif isinstance(data, str | PathLike):
        wanted = [column_key(columns.text)] if columns.text else []
        with open_records(Path(data), [*wanted, *_TEXT_COLUMNS]) as records:
            yield Table(str(data), records, columns, labelled)
    else:
        yield Table("The data", held_records(data).__iter__, columns, labelled)


def read_rows(data: Data, columns: Columns = Columns(), labelled: bool = True) -> list[Row]:  # noqa: B008
    with open_table(data, columns, labelled) as table:
        return [row for row, _ in table]


def as_text(value: object, source: str, number: int) -> str:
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


def set_aside(items: Sequence[T], text_of: Callable[[T], Hashable], seed: int) -> tuple[list[T], list[T]]:
    """Items to train on, and items to validate on. Those with the same text stay on one side."""
    texts = list(dict.fromkeys(map(text_of, items)))
    aside = set(sample(texts, min(_MAX_SET_ASIDE, int(_SET_ASIDE_SHARE * len(texts))), seed))
    return [item for item in items if text_of(item) not in aside], [item for item in items if text_of(item) in aside]
