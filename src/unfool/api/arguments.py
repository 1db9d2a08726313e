"""Checking the arguments that several functions share."""

from dataclasses import fields
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeVar

from unfool.data.rows import Columns
from unfool.errors import UnfoolError, require_choice

Place = str | PathLike[str]
T = TypeVar("T")


def options_of(kind: type[T], given: dict[str, Any]) -> T:
    """Check keyword options against a dataclass. A lone name stands for a list of one."""
    defaults = {field.name: field.default for field in fields(kind)}  # type: ignore[arg-type]
    for name, value in given.items():
        require_choice("option", name, defaults)
        if isinstance(value, PathLike):
            given[name] = fspath(value)
        elif isinstance(value, str) and isinstance(defaults[name], tuple):
            given[name] = [value]
    return kind(**given)


def columns_of(options: dict[str, Any]) -> Columns:
    return Columns(*(options.pop(f"{role}_column", None) for role in Columns._fields))


def output_file(out: Place, overwrite: bool, *inputs: object) -> Path:
    for source in inputs:
        if (
            isinstance(source, str | PathLike)
            and Path(source).exists()
            and Path(out).exists()
            and Path(out).samefile(source)
        ):
            raise UnfoolError(f"--out is the data file {out}, which would be lost. Choose another name.")
    if Path(out).is_file() and Path(out).stat().st_size and not overwrite:
        raise UnfoolError(f"{out} already exists. Choose another name, or pass --overwrite.")
    return Path(out)
