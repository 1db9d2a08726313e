"""Matching the labels in a file to a model's classes."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from unfool.data.rows import Columns, Data, Row, read_rows, set_aside
from unfool.errors import UnfoolError

_WHOLE_NUMBER = re.compile(r"([+-]?\d+)(?:[.,]0+)?")
_TRUTH = {"false": "0", "true": "1"}
_BLANK = {"", "nan", "n/a", "null"}


def label_key(value: object) -> str:
    """One spelling for each label: `Spam ` is `spam`, and `1.0` is `1`."""
    key = "" if value is None else str(value).strip().casefold()
    number = _WHOLE_NUMBER.fullmatch(key)
    return str(int(number[1])) if number else key


def class_number(value: object, names: Sequence[str]) -> int:
    """The class that a name or a number stands for. Names come first."""
    key, keys = label_key(value), [label_key(name) for name in names]
    if key in keys:
        return keys.index(key)
    number = _TRUTH.get(key, key)
    if number.isdecimal() and int(number) < len(names) and not all(name.isdecimal() for name in keys):
        return int(number)
    if number in keys:
        return keys.index(number)
    raise UnfoolError(
        f"The label {value!r:.60} is none of the model's classes: "
        f"{', '.join(f'{number} = {name}' for number, name in enumerate(names))}. Use those names or numbers, "
        "or give your own names in the model's class order, as in --labels ham,spam."
    )


def match_labels(rows: Sequence[Row], names: Sequence[str]) -> list[Row]:
    """The labelled rows, with class numbers. Blank labels and -1 mark rows that have none."""
    known = {label_key(name) for name in names}
    present = {label_key(row.label) for row in rows}
    if present - _BLANK == {"-1", "1"} and "-1" not in known:
        raise UnfoolError(
            "The labels are -1 and 1, but -1 usually marks a row with no label. "
            "If it is a class, pass --labels=-1,1; if not, leave those labels blank."
        )
    unlabelled = (_BLANK | {"-1"}) - known
    number = cache(lambda label: class_number(label, names))
    matched = [row._replace(label=number(str(row.label))) for row in rows if label_key(row.label) not in unlabelled]
    if not matched:
        raise UnfoolError("No row has a label. Fill in the labels, or choose another --label-column.")
    return matched


def class_names(labels: Iterable[object]) -> tuple[str, ...]:
    """The classes that some labels imply: numbers or names, in ascending order."""
    spellings: dict[str, str] = {}
    for label in labels:
        if (key := label_key(label)) not in _BLANK | {"-1"}:
            spellings.setdefault(key, str(label).strip())
    if all(key.isdecimal() for key in spellings):
        return tuple(sorted(spellings, key=int))
    return tuple(spellings[key] for key in sorted(spellings))


def split_labelled(
    rows: Sequence[Row], validation: Data | None, columns: Columns, names: Sequence[str], seed: int
) -> tuple[list[Row], list[Row]]:
    """Rows to train on and rows to validate on, which are some of the same unless `validation` has others."""
    if validation is None:
        return set_aside(match_labels(rows, names), lambda row: row.input, seed)
    return match_labels(rows, names), match_labels(read_rows(validation, columns), names)
