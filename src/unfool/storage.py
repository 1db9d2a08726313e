"""Writing files and folders so that a failure never leaves half of one behind."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any, TextIO

from unfool.errors import UnfoolError


@contextmanager
def _beside(target: Path) -> Iterator[Path]:
    """A scratch folder on the target's file system, from which a rename is atomic."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name}.") as scratch:
        yield Path(scratch)


@contextmanager
def whole_file(path: Path) -> Iterator[TextIO]:
    """Open a text file that takes the place of `path` only once it is complete."""
    if path.is_dir():
        raise UnfoolError(f"{path} is a folder. Give the name of a file to write.")
    with _beside(path) as scratch:
        with (scratch / "new").open("w", encoding="utf-8", errors="backslashreplace") as file:
            yield file
        (scratch / "new").replace(path)


@contextmanager
def whole_folder(path: Path, overwrite: bool, marker: str) -> Iterator[Path]:
    """Give a folder to fill, which takes the place of `path` only once it is complete.

    `overwrite` replaces only a folder of the same kind, known by the file `marker` in it.
    """
    path = path.resolve()
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        if not (path / marker).is_file():
            raise UnfoolError(f"{path} already holds other files. Choose a new or empty folder for --out.")
        if not overwrite:
            raise UnfoolError(
                f"{path} already holds an earlier run's output. Choose another --out, or pass --overwrite."
            )
    with _beside(path) as scratch:
        (scratch / "new").mkdir()
        yield scratch / "new"
        # The old folder waits outside the scratch folder, so no clean-up can take it before the swap.
        old = scratch.with_name(f"{scratch.name}.old")
        if path.exists():
            path.rename(old)
        (scratch / "new").rename(path)
        shutil.rmtree(old, ignore_errors=True)


def write_json(path: Path, value: Any) -> None:
    with whole_file(path) as file:
        print(json.dumps(value, indent=2), file=file)


def write_json_lines(path: Path, records: Iterable[Any]) -> int:
    """Write the records as they come, and return their number."""
    count = 0
    with whole_file(path) as file:
        for count, record in enumerate(records, 1):  # noqa: B007
            file.write(json.dumps(record) + "\n")
    return count


def digest(values: Iterable[object]) -> str:
    """A short name for the values, which any change to them changes."""
    hashed = hashlib.sha256()
    for value in values:
        hashed.update(ascii(value).encode())
    return hashed.hexdigest()[:16]


def write_resumably(path: Path, job: str, records_after: Callable[[int], Iterable[Any]]) -> int:
    """Write JSON Lines, and return their number. Until all are done they wait in a file that the same job takes up."""
    if path.is_dir():
        raise UnfoolError(f"{path} is a folder. Give the name of a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial, count, size = path.with_name(f"{path.name}.{job}.unfinished"), 0, 0
    with partial.open("a", encoding="ascii", newline="", buffering=1) as file, partial.open("rb") as earlier:
        for line in takewhile(lambda line: line.endswith(b"\n"), earlier):
            count, size = count + 1, size + len(line)
        file.truncate(size)
        try:
            for record in records_after(count):
                file.write(json.dumps(record, default=str) + "\n")
                count += 1
        except BaseException:
            if not count:
                partial.unlink()
            raise
    partial.replace(path)
    return count


def read_versioned(path: Path, version: int) -> dict[str, Any]:
    """Read a JSON file that unfool stored, in a format no newer than `version`."""
    try:
        stored: dict[str, Any] = json.loads(path.read_text("utf-8"))
        newer = stored["version"] > version
    except (ValueError, KeyError, TypeError) as error:
        raise UnfoolError(f"{path} is damaged or is not unfool's ({error}). Use another folder.") from error
    if newer:
        raise UnfoolError(f"{path} has format {stored['version']}, newer than {version}. Upgrade unfool.")
    return stored
