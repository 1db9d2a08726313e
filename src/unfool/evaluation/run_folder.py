"""An audit's folder: its header, and the records that are saved as they finish."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from unfool.errors import UnfoolError
from unfool.evaluation.trial import Record
from unfool.storage import read_versioned, write_json, write_json_lines

FORMAT_VERSION = 1
_REDUCED = {"bf16", "int8"}  # the machine picks one, and a run may go on on another machine


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.header_file, self.results_file = path / "run.json", path / "results.jsonl"
        self.summary_file, self.report_file = path / "summary.json", path / "report.html"

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            with FileLock(self.path / ".lock", blocking=False):
                yield
        except Timeout as error:
            raise UnfoolError(f"Another audit is writing to {self.path}. Wait, or choose another --out.") from error

    def header(self) -> dict[str, Any]:
        if not self.header_file.is_file():
            raise UnfoolError(f"{self.path} holds no audit (no run.json). Give a folder that `unfool audit` wrote.")
        return read_versioned(self.header_file, FORMAT_VERSION)

    def begin(self, header: dict[str, Any], overwrite: bool) -> dict[str, Any]:
        """Start a run, or take up a stopped one whose settings are the same. Returns the header in force."""
        header = json.loads(json.dumps({"version": FORMAT_VERSION} | header))
        files = (self.results_file, self.summary_file, self.report_file, self.header_file)
        if overwrite or (self.results_file.is_file() and not self.results_file.stat().st_size):
            for file in files:
                file.unlink(missing_ok=True)
        if not any(file.exists() for file in files):
            write_json(self.header_file, header)
            self.results_file.touch()
            return header
        stored = self.header() if self.header_file.is_file() else {"settings": {}}
        for name, value in header["settings"].items():
            before = stored["settings"].get(name)
            if before != value and not (name == "precision" and {before, value} == _REDUCED):
                raise UnfoolError(
                    f"{self.path} holds another run: its {name} was {before!r}, and is now {value!r}. "
                    "Choose another --out, or pass --overwrite to discard it."
                )
        self.results_file.touch()
        self.rewrite(record for record in self.records() if record["outcome"] != "error")  # errors get a new try
        return stored

    def records(self) -> Iterator[Record]:
        """The finished records. A last line that was cut short is not one."""
        with self.results_file.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    yield json.loads(line)
                except ValueError as error:
                    if line.endswith(b"\n") and line.strip():
                        raise UnfoolError(
                            f"{self.results_file}, line {number}, is damaged. Delete that line."
                        ) from error

    @contextmanager
    def appending(self) -> Iterator[Callable[[Record], object]]:
        with self.results_file.open("a", encoding="utf-8", buffering=1) as file:
            yield lambda record: file.write(json.dumps(record) + "\n")

    def rewrite(self, records: Iterable[Record]) -> None:
        write_json_lines(self.results_file, records)

    def sort(self, attacks: list[str]) -> None:
        """Order the records by attack and row, holding only their places in memory."""
        with self.results_file.open("rb") as lines:
            places, offset = [], 0
            for line in lines:
                record = json.loads(line)
                places.append((attacks.index(record["attack"]), record["id"], offset))
                offset += len(line)

        def in_order() -> Iterator[Record]:
            with self.results_file.open("rb") as lines:
                for *_, offset in sorted(places):
                    lines.seek(offset)
                    yield json.loads(lines.readline())

        self.rewrite(in_order())
