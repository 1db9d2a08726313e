"""Auditing a model, and reporting on a saved audit."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from os import fspath
from pathlib import Path
from typing import Any

from unfool.api.arguments import Place, columns_of, options_of
from unfool.api.models import Opening, calls_endpoint, open_answerer, open_model
from unfool.attacks.attack import Attack
from unfool.attacks.probe import Probe
from unfool.data.labels import class_number, label_key, match_labels
from unfool.data.questions import read_questions
from unfool.data.rows import Data, read_rows
from unfool.errors import UnfoolError
from unfool.evaluation.answers import as_rows, as_victim
from unfool.evaluation.audit import Running, add_measures, measure_names, run_audit
from unfool.evaluation.plan import Attacks
from unfool.evaluation.run_folder import RunFolder
from unfool.evaluation.settings import Settings
from unfool.evaluation.summary import summarize
from unfool.evaluation.warnings import REPLAYED
from unfool.models.scheduler import DEFAULT_WINDOW, Steps
from unfool.models.victims.answering import answers_questions
from unfool.reports.html import write_report
from unfool.storage import digest, write_json
from unfool.text.spans import Input, Span, Text, as_input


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
    measure: str | Sequence[str] = (),
    concurrency: int = DEFAULT_WINDOW,
    overwrite: bool = False,
    ray: int | None = None,
    **options: Any,
) -> Audit:
    """Attack the model on the data. `options` are those of `unfool audit`, with underscores."""
    columns, opening = columns_of(options), Opening.taken_from(options)
    settings, measures = options_of(Settings, options), measure_names(measure)
    if concurrency < 1:
        raise UnfoolError(f"--concurrency is {concurrency}; it must be 1 or more.")
    if ray is not None and calls_endpoint(model, opening):
        raise UnfoolError("Workers would each use up --rate and --max-queries. For an endpoint, drop --ray.")
    if answers_questions(model):
        rows, reopen = as_rows(read_questions(data, columns)), lambda: as_victim(open_answerer(model), fspath(model))
    else:
        rows = read_rows(data, columns)
        reopen = partial(open_model, model, opening, rows)
    victim = reopen()
    labelled, running = match_labels(rows, victim.labels), Running(concurrency, overwrite, ray, reopen)
    with ExitStack() as stack:
        folder = RunFolder(Path(out or stack.enter_context(tempfile.TemporaryDirectory())))
        with folder.locked():
            run_audit(victim, labelled, folder, attack, settings, columns, len(rows) - len(labelled), running)
        result = report(folder.path, measures)
        return result if out else Audit(result.summary, None, list(result.records()))


def replay(model: Any, run: Place, out: Place | None = None, **options: Any) -> Audit:
    """Put the texts that broke a saved audit's rows to another model, with no search."""
    saved, rows = RunFolder(Path(run)), {}
    settings, found = saved.header()["settings"], defaultdict[Input, list[Any]](list)
    if out and Path(out).resolve() == saved.path.resolve():
        raise UnfoolError(f"--out is the saved run {run}, which would be lost. Choose another folder.")
    for record in saved.records():
        pair = {"premise": record["premise"]} if "premise" in record else {}
        rows[record["id"]] = pair | {"text": record["original"], "label": record["label_name"]}
        if record["adversarial"] is not None:
            found[as_input(record["original"], record.get("premise"))].append(record["edits"])

    def search(text: Text, probe: Probe, source: object) -> Steps[None]:
        edits = ({Span(a, b, text.original[a:b]): new for a, b, new in one} for one in found[text.input])
        yield from probe.attempt([text.replace_all(one) for one in edits])

    names, goal = settings["labels"], {"threshold": settings["threshold"]}
    if settings["threshold"] and settings["threshold_class"] is None and settings["only_class"] is None:
        settings["threshold_class"] = names[1]
    for role in ("only_class", "target", "threshold_class"):  # by name, since this model's order may differ
        goal[role] = None if settings[role] is None else names[class_number(settings[role], names)]
    victim = open_model(model, Opening.taken_from(options))
    if set(map(label_key, victim.labels)) != set(map(label_key, settings["labels"])):
        raise UnfoolError(
            f"The saved run's classes are {', '.join(settings['labels'])}, and the model's are "
            f"{', '.join(victim.labels)}. Give the run's names in the model's order, with --labels."
        )
    attack = {f"{REPLAYED} {digest(found.items())[:6]}": Attack(None, search, (), budget=10_000, needs_scores=False)}
    return audit(victim, [rows[row] for row in sorted(rows)], out, attack, strategy="direct", **goal | options)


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
