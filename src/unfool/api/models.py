"""Opening a model, and asking it."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from unfool.api.arguments import Place, columns_of, options_of, output_file
from unfool.data.rows import Data, Row, read_rows
from unfool.defenses.base_model import require_trusted
from unfool.defenses.folder import base_of, is_hardened, load_parts
from unfool.defenses.recipes import assemble
from unfool.errors import UnfoolError
from unfool.evaluation.predictions import predictions
from unfool.models.engine.network import Network
from unfool.models.victims.answering import ANSWERER, Answerer, answers_questions
from unfool.models.victims.classifier import Classifier, renamed
from unfool.models.victims.endpoint import Endpoint, is_url
from unfool.models.victims.function import from_function, import_object, names_python_object
from unfool.models.victims.transformer import CLASSIFIER, from_network, narrowed
from unfool.storage import digest, write_resumably


@dataclass(frozen=True)
class Opening:
    """How to open a model. Each field is the option of the same name."""

    labels: Sequence[str] | None = None
    precision: str = "auto"
    for_label: str | None = None
    base: Any = None
    request_size: int = 32
    rate: float = 20.0
    max_queries: int | None = None

    def __post_init__(self) -> None:
        if min(self.request_size, self.rate) <= 0 or (self.max_queries is not None and self.max_queries <= 0):
            raise UnfoolError("--request-size, --rate and --max-queries must be above 0.")

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> "Opening":
        return cls(**{field.name: options.pop(field.name) for field in fields(cls) if field.name in options})


def load(model: Any, labels: Sequence[str] | None = None, precision: str = "auto", **options: Any) -> Classifier:
    """Open a Hub name, a folder, a URL, `file.py:function`, a pipeline, or a function that takes a list of texts.

    `labels` names the classes in order. `precision` is that of searches; answers are always exact.
    """
    return open_model(model, options_of(Opening, options | {"labels": labels, "precision": precision}))


def open_model(model: Any, opening: Opening, rows: Sequence[Row] = ()) -> Classifier:
    """A function's kind of answer is settled on the rows."""
    if isinstance(model, Classifier):
        return replace(model, labels=renamed(model.labels, opening.labels))
    if not isinstance(model, str | PathLike):
        return _from_object(model, getattr(model, "__name__", type(model).__name__), opening, rows)
    name = fspath(model)
    if is_url(name):
        endpoint = Endpoint(name, opening.request_size, opening.rate, opening.max_queries)
        return from_function(endpoint, endpoint.name, opening.labels, rows, opening.for_label)
    if names_python_object(name):
        return _from_object(import_object(name), name, opening, rows)
    if is_hardened(Path(name)):
        return _from_hardened(Path(name), opening, rows)
    try:
        network = Network.load(name, CLASSIFIER)
    except UnfoolError as error:
        if error.__cause__ is None and answers_questions(name):  # it loaded, but has no classifier's head
            raise UnfoolError(f"{name} answers questions. Only `evaluate` and `audit` take such a model.") from None
        raise
    return _from_network(network, name, opening)


def open_answerer(model: Any, max_length: int | None = None) -> Answerer:
    return Answerer(Network.load(model, ANSWERER), max_length)


def calls_endpoint(model: Any, opening: Opening) -> bool:
    if isinstance(model, str | PathLike) and is_hardened(Path(model)):
        model = opening.base or (base_of(Path(model)) or {}).get("model")
    return is_url(model.name if isinstance(model, Classifier) else str(model))


def _from_object(model: Any, name: str, opening: Opening, rows: Sequence[Row]) -> Classifier:
    pipelines = sys.modules.get("transformers.pipelines")  # slow to import, and no pipeline exists without it
    if pipelines and isinstance(model, pipelines.TextClassificationPipeline):
        return _from_network(Network(model.model, model.tokenizer), model.model.name_or_path or name, opening)
    return from_function(model, name, opening.labels, rows, opening.for_label)


def _from_network(network: Network, name: str, opening: Opening) -> Classifier:
    if opening.for_label:
        return from_network(narrowed(network, opening.for_label, opening.labels), name, None, opening.precision)
    return from_network(network, name, opening.labels, opening.precision)


def _from_hardened(folder: Path, opening: Opening, rows: Sequence[Row]) -> Classifier:
    base = None
    if stored := base_of(folder):
        model = require_trusted(stored["model"], folder) if opening.base is None else opening.base
        base = open_model(model, replace(opening, labels=stored["labels"], for_label=stored["for_label"]), rows)
    elif opening.base is not None:
        raise UnfoolError(f"{folder} has a classifier of its own. Drop --base.")
    return assemble(load_parts(folder, opening.labels, opening.precision, base))


def predict(model: Any, data: Data, out: Place, *, overwrite: bool = False, **options: Any) -> int:
    """Write the model's answer for each row as JSON Lines, and return their number."""
    rows, out = read_rows(data, columns_of(options), labelled=False), output_file(out, overwrite, data)
    classifier = open_model(model, options_of(Opening, options), rows)
    job = classifier.fingerprint, classifier.labels, classifier.name, rows
    return write_resumably(out, digest(job), lambda done: predictions(classifier, rows[done:]))
