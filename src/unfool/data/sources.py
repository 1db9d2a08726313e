"""Data that is not a text file: workbooks, Parquet, Hub data sets, data frames and lists."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile

from unfool.errors import UnfoolError, require_extra

Record = dict[str, Any]
_HUB_NAME = re.compile(r"([\w\-][\w.\-]*/[\w\-]+)(?::([\w.\-]+))??(?::([\w.\-]+))?")


def copy_workbook(path: Path, copy: IO[str], wanted: Callable[[list[str]], object]) -> None:
    """Write as CSV the one sheet that holds rows. Among several, that is the one whose opening lines are `wanted`."""
    from openpyxl import load_workbook

    try:
        book = load_workbook(path, read_only=True, data_only=True)
    except (BadZipFile, KeyError, ValueError) as error:
        raise UnfoolError(f"{path} is not an Excel workbook ({error}). Save it again, as xlsx or CSV.") from error
    with closing(book):
        filled: dict[Any, list[str]] = {}
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs write a wrong size
            opening = [",".join(map(str, row)) for row in islice(sheet.values, 60) if any(row)]
            filled |= {sheet: opening} if opening else {}
        sheets = [sheet for sheet, opening in filled.items() if wanted(opening)] or list(filled)
        if len(sheets) > 1:
            names = ", ".join(sheet.title for sheet in sheets)
            raise UnfoolError(f"{path} has rows in several sheets: {names}. Save the one that you want on its own.")
        writer = csv.writer(copy, quoting=csv.QUOTE_NONNUMERIC)
        for sheet in sheets:
            writer.writerows((*row, "") for row in sheet.values)  # the added cell makes a lone column a table


def parquet_records(path: Path) -> Iterator[Record]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(4096):
                yield from batch.to_pylist()
    except pyarrow.ArrowInvalid as error:
        raise UnfoolError(f"{path} is not a Parquet file ({error}). Export it again.") from error


def names_hub_data(path: Path) -> bool:
    return bool(_HUB_NAME.fullmatch(path.as_posix())) and not path.parent.exists()


def hub_data(reference: str) -> Any:
    """The rows of `owner/name`, `owner/name:split` or `owner/name:subset:split`."""
    require_extra("hub", "datasets")
    import datasets

    name, subset, split = _HUB_NAME.fullmatch(reference).groups()  # type: ignore[union-attr]
    try:
        found = datasets.load_dataset(name, subset, split=split)
    except Exception as error:  # datasets, the Hub client and Arrow share no error class
        raise UnfoolError(
            f"{reference} is no file, and cannot be loaded as a Hub data set: {str(error).strip().splitlines()[0]}\n"
            "Check the path, or write owner/name:split or owner/name:subset:split."
        ) from error
    if isinstance(found, Mapping) and len(found) > 1:
        raise UnfoolError(f"{name} has the splits {', '.join(found)}. Choose one, as in {name}:{list(found)[-1]}.")
    return next(iter(found.values())) if isinstance(found, Mapping) else found


def held_records(data: Any) -> list[Record]:
    """The rows of a pandas frame or column, a `datasets` object, or a list of dictionaries or texts."""
    if isinstance(data, Mapping):
        keys = ", ".join(f"{key!r:.30}" for key in list(data)[:10])
        raise UnfoolError(f"The data is a dictionary of {keys}. Give one split of it, or a list of rows.")
    if hasattr(data, "notna"):  # pandas writes a blank as NaN, which is not the text "nan"
        data = data.astype(object).where(data.notna(), None)
        return data.to_dict("records") if data.ndim == 2 else [{"text": text} for text in data]
    return list(map(_as_record, data))


def _as_record(item: object) -> Record:
    if not isinstance(item, str | Mapping):
        raise UnfoolError(f"Cannot read the row {item!r:.60}. Give dictionaries such as {{'text': ..., 'label': ...}}.")
    return {"text": item} if isinstance(item, str) else dict(item)
