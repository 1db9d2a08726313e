"""The Python interface. Each command checks its arguments and calls one of these functions."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeVar

from unfool.attacks.attack import Attack
from unfool.data.labels import class_names, match_labels
from unfool.data.rows import Columns, Data, Row, read_rows
from unfool.defenses.folder import DEFENSES, MANIFEST, is_hardened, load_hardened
from unfool.errors import UnfoolError, require_choice
from unfool.evaluation.audit import add_measures, measure_names, run_audit
from unfool.evaluation.plan import Attacks
from unfool.evaluation.predictions import clean_accuracy, predictions
from unfool.evaluation.run_folder import RunFolder
from unfool.evaluation.settings import Settings
from unfool.evaluation.summary import summarize
from unfool.models.classifier import Classifier, renamed
from unfool.models.function import from_function, import_object, names_python_object
from unfool.models.network import Network
from unfool.models.scheduler import DEFAULT_WINDOW
from unfool.models.transformer import CLASSIFIER, from_network
from unfool.reports.html import write_report
from unfool.storage import whole_file, whole_folder, write_json

__all__ = ["Attack", "Audit", "audit", "harden", "load", "predict", "report", "train_classifier"]

Place = str | PathLike[str]
T = TypeVar("T")


def load(model: Any, labels: Sequence[str] | None = None, precision: str = "auto") -> Classifier:
    """Open a Hub name, a folder, `file.py:function`, or a function that takes a list of texts.

    `labels` names the classes in order. `precision` is that of searches; answers are always exact.
    """
    return _load(model, labels, precision, rows=())


def _load(model: Any, labels: Sequence[str] | None, precision: str, rows: Sequence[Row]) -> Classifier:
    if isinstance(model, Classifier):
        return replace(model, labels=renamed(model.labels, labels))
    if not isinstance(model, str | PathLike):
        return from_function(model, getattr(model, "__name__", type(model).__name__), labels, rows)
    name = fspath(model)
    if name.startswith(("http://", "https://")):
        raise UnfoolError("HTTP endpoints are not supported yet. Call yours from a function: file.py:function.")
    if names_python_object(name):
        return from_function(import_object(name), name, labels, rows)
    if is_hardened(Path(name)):
        return load_hardened(Path(name), labels, precision)
    return from_network(Network.load(name, CLASSIFIER), name, labels, precision)


def _options(kind: type[T], given: dict[str, Any]) -> T:
    """Check keyword options against a dataclass. A lone name stands for a list of one."""
    defaults = {field.name: field.default for field in fields(kind)}  # type: ignore[arg-type]
    for name, value in given.items():
        require_choice("option", name, defaults)
        if isinstance(value, PathLike):
            given[name] = fspath(value)
        elif isinstance(value, str) and isinstance(defaults[name], tuple):
            given[name] = [value]
    return kind(**given)


def _columns(options: dict[str, Any]) -> Columns:
    return Columns(*(options.pop(f"{role}_column", None) for role in Columns._fields))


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
    columns = _columns(options)
    settings, measures = _options(Settings, options), measure_names(measure)
    if concurrency < 1:
        raise UnfoolError(f"--concurrency is {concurrency}; it must be 1 or more.")
    rows = read_rows(data, columns)
    victim = _load(model, labels, precision, rows)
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


def predict(model: Any, data: Data, out: Place, *, labels: Sequence[str] | None = None, **options: Any) -> int:
    """Write the model's answer for each row as JSON Lines, and return their number."""
    rows = read_rows(data, _columns(options), labelled=False)
    if isinstance(data, str | PathLike) and Path(out).exists() and Path(out).samefile(data):
        raise UnfoolError(f"--out is the data file {out}, which would be lost. Choose another name.")
    with whole_file(Path(out)) as file:
        file.writelines(json.dumps(answer) + "\n" for answer in predictions(_load(model, labels, "auto", rows), rows))
    return len(rows)


def _split(
    rows: list[Row], validation: Data | None, columns: Columns, names: Sequence[str], seed: int
) -> tuple[list[Row], list[Row]]:
    from unfool.training.classifier import set_aside

    if validation is None:
        return set_aside(match_labels(rows, names), seed)
    return match_labels(rows, names), match_labels(read_rows(validation, columns), names)


def harden(
    model: Any,
    data: Data,
    out: Place,
    defense: str = "universal",
    validation: Data | None = None,
    *,
    labels: Sequence[str] | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Classifier:
    """Build a defended copy of the model in the folder `out`, and return it loaded."""
    from unfool.hardening.universal import Hardening, build_universal  # training is slow to import

    require_choice("defense", defense, DEFENSES)
    columns = _columns(options)
    hardening = _options(Hardening, options)
    rows = read_rows(data, columns)
    with whole_folder(Path(out), overwrite, MANIFEST) as folder:
        victim = _load(model, labels, "auto", rows)
        if victim.network is None:
            raise UnfoolError(
                f"The {defense} defense fine-tunes the model, which {victim.name} does not allow. "
                "Give the Hub name or folder of a transformers classifier that is not yet hardened."
            )
        training, held_out = _split(rows, validation, columns, victim.labels, hardening.seed)
        build_universal(victim, victim.network, training, held_out, folder, hardening)
    return load(out)


def train_classifier(
    model: str,
    data: Sequence[Data],
    out: Place,
    validation: Data | None = None,
    *,
    labels: Sequence[str] | None = None,
    overwrite: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Fine-tune an encoder on one or more data sets, save it for plain transformers, and return its score."""
    from unfool.training.classifier import new_classifier
    from unfool.training.fit import Schedule, fit

    columns = _columns(options)
    schedule = _options(Schedule, options)
    rows = [row for source in data for row in read_rows(source, columns)]
    if len({type(row.input) for row in rows}) > 1:
        raise UnfoolError("Some files hold single texts and others pairs. Train on one kind.")
    with whole_folder(Path(out), overwrite, "model.safetensors") as folder:
        network = new_classifier(model, labels or class_names(row.label for row in rows), schedule.seed)
        classifier = from_network(network, str(out))
        training, held_out = _split(rows, validation, columns, classifier.labels, schedule.seed)
        fit(network, [row.input for row in training], [row.label for row in training], schedule, "training")
        network.save(folder)
        unlabelled = len(rows) - len(training) - (len(held_out) if validation is None else 0)
        return {"trained_on": len(training), "unlabelled": unlabelled} | clean_accuracy(classifier, held_out)
