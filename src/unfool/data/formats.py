"""Files to records: CSV, TSV, JSON, JSON Lines and plain lines, gzipped or not."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from unfool.errors import UnfoolError

Record = dict[str, Any]

_SEPARATORS = ",\t;|"
_HEADER_WITHIN = 30  # lines; titles and notes may stand above the header
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_UNREADABLE = {".parquet", ".xlsx", ".xls", ".ods", ".zip"}


def column_key(name: object) -> str:
    """Column names match whatever their letter case, spacing and underscores."""
    return re.sub(r"[\s_\-]+", "", str(name)).casefold()


def read_records(path: Path, text_columns: Collection[str]) -> list[Record]:
    """Read a file, leaving out empty rows. A header is a row that names one of `text_columns`."""
    zipped = path.suffix.lower() == ".gz"
    suffix = (path.with_suffix("") if zipped else path).suffix.lower()
    if suffix in _UNREADABLE:
        raise UnfoolError(f"Cannot read {suffix} files such as {path}. Save it as CSV or JSON Lines.")
    content = _read_text(path, zipped)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return list(_json_records(content, path))
    lines = list(io.StringIO(content, newline=""))
    if header := _find_header(lines, text_columns):
        return _table_records(lines, *header, path)
    if suffix in (".csv", ".tsv") and content.strip():
        return _table_records(lines, *_guess_header(lines, text_columns), path)
    return [{"text": line.rstrip("\r\n")} for line in lines if line.strip()]


def _read_text(path: Path, zipped: bool) -> str:
    try:
        with (gzip.open if zipped else open)(path, "rt", encoding="utf-8-sig", newline="") as file:
            return str(file.read())
    except FileNotFoundError as error:
        raise UnfoolError(f"There is no file {path}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise UnfoolError(f"{path} is not UTF-8 text. Save it as UTF-8 ('CSV UTF-8' in Excel).") from error
    except (OSError, EOFError, zlib.error) as error:
        raise UnfoolError(f"Cannot read {path}: {error}. Give a CSV, TSV, JSON Lines or text file.") from error


def _json_records(content: str, path: Path) -> Iterator[Record]:
    """Objects one after another, or in an array."""
    decoder, blank, position = json.JSONDecoder(), re.compile(r"\s*"), 0
    while (position := blank.match(content, position).end()) < len(content):  # type: ignore[union-attr]
        try:
            value, position = decoder.raw_decode(content, position)
        except json.JSONDecodeError as error:
            raise UnfoolError(f"{path}, line {error.lineno}, is not JSON: {error.msg}. Mend that line.") from error
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                raise UnfoolError(f'{path} holds {record!r:.60} where an object such as {{"text": ...}} belongs.')
            if record:
                yield record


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


def _cells(lines: list[str], separator: str, path: Path, first_line: int) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells."""
    filled = [line for line in lines if line.strip()]
    whole_lines = separator == "\t" and len({line.count("\t") for line in filled}) == 1
    if whole_lines and ("\t" in filled[0] or all(line.count('"') % 2 == 0 for line in filled)):
        # Research TSV files leave quotes unescaped, and a CSV reader would join their rows.
        for number, line in enumerate(lines, first_line):
            cells = line.rstrip("\r\n").split("\t")
            yield number, [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(c)) else c for c in cells]
        return
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=f"{separator} " in lines[0])
    number = first_line
    try:
        for cells in reader:
            yield number, cells
            number = first_line + reader.line_num
    except csv.Error as error:
        raise UnfoolError(
            f'{path}, line {number}, has a stray quote ({error}). Quote the whole cell and double each " in it.'
        ) from error


def _table_records(lines: list[str], start: int, separator: str, path: Path) -> list[Record]:
    rows = _cells(lines[start:], separator, path, start + 1)
    _, header = next(rows)
    keys = [column_key(name) for name in header]
    if repeated := [key for key in keys if key and keys.count(key) > 1]:
        raise UnfoolError(f"{path} has two columns named {repeated[0]!r}. Rename one.")
    records = []
    for number, cells in rows:
        if "".join(cells[len(header) :]).strip():
            raise UnfoolError(
                f"{path}, line {number}, has {len(cells)} cells, but the header has {len(header)}. "
                f"Put double quotes around a text that holds {separator!r}."
            )
        if "".join(cells).strip() and cells != header:
            records.append({name.strip(): cell for name, cell in zip(header, cells, strict=False) if name.strip()})
    return records
