"""Opening a model, and asking it."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from unfool.api.arguments import Place, columns_of, output_file
from unfool.data.rows import Data, Row, read_rows
from unfool.defenses.folder import is_hardened, load_parts
from unfool.defenses.recipes import assemble
from unfool.errors import UnfoolError
from unfool.evaluation.predictions import predictions
from unfool.models.classifier import Classifier, renamed
from unfool.models.function import from_function, import_object, names_python_object
from unfool.models.network import Network
from unfool.models.transformer import CLASSIFIER, from_network
from unfool.storage import write_json_lines


def load(model: Any, labels: Sequence[str] | None = None, precision: str = "auto") -> Classifier:
    """Open a Hub name, a folder, `file.py:function`, or a function that takes a list of texts.

    `labels` names the classes in order. `precision` is that of searches; answers are always exact.
    """
    return load_for(model, labels, precision, rows=())


def load_for(model: Any, labels: Sequence[str] | None, precision: str, rows: Sequence[Row]) -> Classifier:
    """Open a model. A function's kind of answer is settled on the rows."""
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
        return assemble(load_parts(Path(name), labels, precision))
    return from_network(Network.load(name, CLASSIFIER), name, labels, precision)


def predict(model: Any, data: Data, out: Place, *, labels: Sequence[str] | None = None, **options: Any) -> int:
    """Write the model's answer for each row as JSON Lines, and return their number."""
    rows, out = read_rows(data, columns_of(options), labelled=False), output_file(out, data)
    return write_json_lines(out, predictions(load_for(model, labels, "auto", rows), rows))
