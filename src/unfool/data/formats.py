"""Files to records. Text files may be gzipped."""

import csv
import gzip
import json
import re
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from io import StringIO
from itertools import islice
from pathlib import Path
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from unfool.data.sources import Record, copy_workbook, parquet_records
from unfool.errors import UnfoolError

_SEPARATORS = ",\t;|"
_HEADER_WITHIN = 30  # lines; titles and notes may stand above the header
_HELD_IN_MEMORY = 2**24  # bytes
_FILLED = re.compile(r"\S")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_UNREADABLE = {".xls", ".ods", ".zip"}


def column_key(name: object) -> str:
    """Column names match whatever their letter case, spacing and underscores."""
    return re.sub(r"[\s_\-]+", "", str(name)).casefold()


def read_records(path: Path, text_columns: Collection[str]) -> list[Record]:
    with open_records(path, text_columns) as records:
        return list(records())


def read_words(path: Path) -> list[str]:
    """Everything that a list of words holds, whatever separates them."""
    with StringIO() as text:
        _copy_text(path, path.suffix.lower() == ".gz", text)
        return text.getvalue().split()


@contextmanager
def open_records(path: Path, text_columns: Collection[str]) -> Iterator[Callable[[], Iterator[Record]]]:
    """Give a function that runs through the file's rows, in constant memory, each time it is called.

    Empty rows are left out. A header is a row that names one of `text_columns`.
    """
    zipped = path.suffix.lower() == ".gz"
    suffix = (path.with_suffix("") if zipped else path).suffix.lower()
    if suffix in _UNREADABLE:
        raise UnfoolError(f"Cannot read {suffix} files such as {path}. Save it as CSV, xlsx or JSON Lines.")
    if not path.exists():
        raise UnfoolError(f"There is no file {path}. Check the path.")
    if suffix == ".parquet":
        yield partial(parquet_records, path)
        return
    # A copy can be read twice even if the source is a pipe.
    with SpooledTemporaryFile(_HELD_IN_MEMORY, "w+", encoding="utf-8", newline="") as copy:
        if suffix == ".xlsx":
            copy_workbook(path, copy, lambda opening: _find_header(opening, text_columns))
        else:
            _copy_text(path, zipped, copy)

        def lines(start: int = 0) -> Iterator[str]:
            copy.seek(0)
            return islice(iter(copy.readline, ""), start, None)

        opening = list(islice(lines(), 2 * _HEADER_WITHIN))
        header = _find_header(opening, text_columns)
        if suffix in (".jsonl", ".ndjson", ".json"):
            yield lambda: _json_records(lines(), path)
        elif header or (suffix in (".csv", ".tsv", ".xlsx") and "".join(opening).strip()):
            start, separator = header or _guess_header(opening, text_columns)
            yield lambda: _table_records(_cells(partial(lines, start), separator, path, start + 1), separator, path)
        else:
            yield lambda: ({"text": line.rstrip("\r\n")} for line in lines() if line.strip())


def _copy_text(path: Path, zipped: bool, copy: IO[str]) -> None:
    try:
        with (gzip.open if zipped else open)(path, "rt", encoding="utf-8-sig", newline="") as file:
            copyfileobj(file, copy)
    except UnicodeDecodeError as error:
        raise UnfoolError(f"{path} is not UTF-8 text. Save it as UTF-8 ('CSV UTF-8' in Excel).") from error
    except (OSError, EOFError, zlib.error) as error:
        raise UnfoolError(f"Cannot read {path}: {error}. Give a CSV, TSV, JSON Lines or text file.") from error


def _json_records(lines: Iterator[str], path: Path) -> Iterator[Record]:
    """Objects one after another, or in an array."""
    for value in _json_values(lines, path):
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                raise UnfoolError(f'{path} holds {record!r:.60} where an object such as {{"text": ...}} belongs.')
            yield from _flattened(record)


def _flattened(record: Record) -> Iterator[Record]:
    """SQuAD's own files nest questions in paragraphs, and those in articles."""
    match record:
        case {"data": [{"paragraphs": _}, *_] as articles}:
            yield from (row for article in articles for row in _flattened(article))
        case {"paragraphs": [{"qas": _}, *_] as paragraphs}:
            shared = {"title": record.get("title")}
            yield from (
                shared | {"context": one.get("context")} | qa for one in paragraphs for qa in one.get("qas", ())
            )
        case _ if record:
            yield record


def _json_values(lines: Iterator[str], path: Path) -> Iterator[Any]:
    """Line by line, until a value spans lines; from there the rest is read as one."""
    for number, line in enumerate(lines):
        try:
            yield from [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError:
            rest, position = line + "".join(lines), 0
            while start := _FILLED.search(rest, position):
                try:
                    value, position = json.JSONDecoder().raw_decode(rest, start.start())
                except json.JSONDecodeError as error:
                    place = f"{path}, line {number + error.lineno},"
                    raise UnfoolError(f"{place} is not JSON: {error.msg}. Mend that line.") from error
                yield value


def _first_rows(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """The opening lines, split at each possible separator, as column keys."""
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in _SEPARATORS:
            yield number, separator, [column_key(cell).strip('"') for cell in line.split(separator)]


def _find_header(lines: list[str], text_columns: Collection[str]) -> tuple[int, str] | None:
    """The line number and separator of a header with several columns, one of them a known text column."""
    for number, separator, cells in _first_rows(lines):
        below = [line for line in lines[number + 1 : number + _HEADER_WITHIN] if line.strip()]
        separated = 2 * sum(separator in line for line in below) >= len(below) or '"' in "".join(below)
        if len(cells) > 1 and separated and any(cell in text_columns for cell in cells):
            return number, separator
    return None


def _guess_header(lines: list[str], text_columns: Collection[str]) -> tuple[int, str]:
    """A lone text column, or else the first line that has several cells."""
    rows = list(_first_rows(lines))
    lone = [(number, "\t") for number, _, cells in rows if len(cells) == 1 and cells[0] in text_columns]
    split = [(number, separator) for number, separator, cells in rows if sum(map(bool, cells)) > 1]
    first = next(number for number, line in enumerate(lines) if line.strip())
    return next(iter(lone or split), (first, "\t"))


def _cells(
    lines: Callable[[], Iterator[str]], separator: str, path: Path, first_line: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells."""
    header = next(lines())
    whole_lines = separator == "\t" and len({line.count("\t") for line in lines() if line.strip()}) == 1
    if whole_lines and ("\t" in header or all(line.count('"') % 2 == 0 for line in lines())):
        # Research TSV files leave quotes unescaped, and a CSV reader would join their rows.
        for number, line in enumerate(lines(), first_line):
            cells = line.rstrip("\r\n").split("\t")
            yield number, [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(c)) else c for c in cells]
        return
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(lines(), delimiter=separator, strict=True, skipinitialspace=f"{separator} " in header)
    number = first_line
    try:
        for cells in reader:
            yield number, cells
            number = first_line + reader.line_num
    except csv.Error as error:
        raise UnfoolError(
            f'{path}, line {number}, has a stray quote ({error}). Quote the whole cell and double each " in it.'
        ) from error


def _table_records(rows: Iterator[tuple[int, list[str]]], separator: str, path: Path) -> Iterator[Record]:
    _, header = next(rows)
    keys = [column_key(name) for name in header]
    if repeated := [key for key in keys if key and keys.count(key) > 1]:
        raise UnfoolError(f"{path} has two columns named {repeated[0]!r}. Rename one.")
    for number, cells in rows:
        if "".join(cells[len(header) :]).strip():
            raise UnfoolError(
                f"{path}, line {number}, has {len(cells)} cells, but the header has {len(header)}. "
                f"Put double quotes around a text that holds {separator!r}."
            )
        if "".join(cells).strip() and cells != header:
            yield {name.strip(): cell for name, cell in zip(header, cells, strict=False) if name.strip()}
