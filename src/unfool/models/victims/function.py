"""Any Python function as a victim."""

import hashlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from unfool.data.rows import Row, sample
from unfool.errors import ModelError, UnfoolError
from unfool.models.engine.samples import SAMPLE_TEXTS
from unfool.models.victims.classifier import Classifier, log_probabilities
from unfool.models.victims.outputs import OutputReader, as_answers, score_of
from unfool.text.spans import Input

_SETTLING_ROWS = 32
_MAX_CALL = 256  # texts; a function may pad them all into one tensor


def names_python_object(name: str) -> bool:
    return name.endswith(".py") or ".py:" in name


def import_object(reference: str) -> Any:
    """The object that `file.py:name` refers to."""
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py"):
        raise UnfoolError(f"Say what to use in {reference}, as in {reference}:predict.")
    path = Path(file).resolve()
    if not path.is_file():
        raise UnfoolError(f"There is no file {file}. Check the path.")
    spec = importlib.util.spec_from_file_location(f"unfool_user_{path.stem}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # the file may import its neighbours
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise UnfoolError(f"{file} raised {type(error).__name__}: {error}. Check that Python can run it.") from error
    if not hasattr(module, name):
        defined = [key for key, value in vars(module).items() if getattr(value, "__module__", None) == spec.name]
        raise UnfoolError(f"{file} does not define {name!r}. It defines: {', '.join(defined) or 'nothing'}.")
    return getattr(module, name)


def from_function(
    function: Any, name: str, labels: Sequence[str] | None, rows: Sequence[Row], for_label: str | None = None
) -> Classifier:
    """Wrap a function or a scikit-learn model. Its kind of answer is settled on `rows`, if any.

    With `for_label`, its answers are independent scores, of which that one is read.
    """
    if hasattr(function, "predict_proba"):
        function, labels = function.predict_proba, labels or [str(label) for label in function.classes_]
    elif hasattr(function, "decision_function"):
        function, labels = partial(_from_margins, function), labels or [str(label) for label in function.classes_]
    scored, labels = labels, (f"not {for_label}", for_label) if for_label else labels
    if not callable(function):
        raise UnfoolError(f"{name} is not a model. Give a function that takes a list of texts.")

    def answer(inputs: Sequence[Input]) -> list[Any]:
        answers = []
        for start in range(0, len(inputs), _MAX_CALL):
            part = list(inputs[start : start + _MAX_CALL])
            try:
                output = function(part)
            except UnfoolError:
                raise
            except Exception as error:
                raise ModelError(
                    f"{name} raised {type(error).__name__}: {error}. "
                    "It must take a list of texts and return one answer for each."
                ) from error
            answers += as_answers(output, len(part))
        return [score_of(for_label, one, scored) for one in answers] if for_label else answers

    answers = _first_answers(answer, [row.input for row in sample(rows, _SETTLING_ROWS, seed=0)] or SAMPLE_TEXTS)
    read = OutputReader.settle(answers, labels, [row.label for row in rows])
    first_scores = read(answers)

    def score(inputs: Sequence[Input]) -> Any:
        return read(answer(inputs))

    return Classifier(
        name=name,
        fingerprint=hashlib.sha256(first_scores.round(2).tobytes()).hexdigest()[:16],
        labels=read.labels,
        exact=score,
        fast=score,
        has_scores=read.kind != "labels",
        randomized=None,
    )


def _from_margins(model: Any, texts: list[Input]) -> np.ndarray:
    return np.exp(log_probabilities(model.decision_function(texts).reshape(len(texts), -1)))


def _first_answers(answer: Callable[[Sequence[Input]], list[Any]], inputs: Sequence[Input]) -> list[Any]:
    """Answers for the inputs that the function accepts. If it accepts none, its error stands."""
    try:
        return answer(inputs)
    except ModelError:
        answers = []
        for item in inputs:
            with suppress(ModelError):
                answers += answer([item])
        return answers or answer(inputs[:1])
