"""Auditing a model, and reporting on a saved audit."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from unfool.api.arguments import Place, columns_of, options_of
from unfool.api.models import load_for
from unfool.data.labels import match_labels
from unfool.data.rows import Data, read_rows
from unfool.errors import UnfoolError
from unfool.evaluation.audit import add_measures, measure_names, run_audit
from unfool.evaluation.plan import Attacks
from unfool.evaluation.run_folder import RunFolder
from unfool.evaluation.settings import Settings
from unfool.evaluation.summary import summarize
from unfool.models.scheduler import DEFAULT_WINDOW
from unfool.reports.html import write_report
from unfool.storage import write_json


@dataclass(frozen=True)
class Audit:
    summary: dict[str, Any]
    """The content of summary.json."""
    folder: RunFolder | None
    _held: Sequence[dict[str, Any]] = ()

    def records(self) -> Iterator[dict[str, Any]]:
        """The rows of results.jsonl."""
        return self.folder.records() if self.folder else iter(self._held)


def audit(
    model: Any,
    data: Data,
    out: Place | None = None,
    attack: Attacks = (),
    *,
    labels: Sequence[str] | None = None,
    precision: str = "auto",
    measure: str | Sequence[str] = (),
    concurrency: int = DEFAULT_WINDOW,
    overwrite: bool = False,
    **options: Any,
) -> Audit:
    """Attack the model on the data. `options` are those of `unfool audit`, with underscores."""
    columns = columns_of(options)
    settings, measures = options_of(Settings, options), measure_names(measure)
    if concurrency < 1:
        raise UnfoolError(f"--concurrency is {concurrency}; it must be 1 or more.")
    rows = read_rows(data, columns)
    victim = load_for(model, labels, precision, rows)
    labelled = match_labels(rows, victim.labels)
    with ExitStack() as stack:
        folder = RunFolder(Path(out or stack.enter_context(tempfile.TemporaryDirectory())))
        with folder.locked():
            run_audit(
                victim,
                labelled,
                folder,
                attack,
                settings,
                columns,
                len(rows) - len(labelled),
                concurrency,
                overwrite,
            )
        result = report(folder.path, measures)
        return result if out else Audit(result.summary, None, list(result.records()))


def report(out: Place, measure: str | Sequence[str] = ()) -> Audit:
    """Write a saved run's summary.json and report.html afresh, with any further measures."""
    folder = RunFolder(Path(out))
    header = folder.header()
    with folder.locked():
        try:
            add_measures(folder, measure_names(measure))
        finally:  # the run's own figures are worth having even if a measure fails
            summary = summarize(header, folder.records())
            write_json(folder.summary_file, summary)
            write_report(folder, header, summary)
    return Audit(summary, folder)
