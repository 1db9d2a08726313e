"""Reading what a user's function returns: probabilities, logits, one sigmoid, dictionaries or labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from unfool.data.labels import class_names, class_number, label_key
from unfool.errors import ModelError, UnfoolError
from unfool.models.victims.classifier import log_probabilities, renamed

_SMALLEST = 1e-300  # stands for a probability of 0, whose logarithm is not a number
_SUM_TOLERANCE = 0.02


@dataclass(frozen=True)
class OutputReader:
    """How one function's answers become log-probabilities. It is settled once, on a sample."""

    kind: str  # labels, probabilities or logits
    labels: tuple[str, ...]
    keys: tuple[Any, ...] = ()  # of dictionary answers, in class order

    @classmethod
    def settle(cls, answers: list[Any], given: Sequence[str] | None, data_labels: Sequence[object]) -> "OutputReader":
        first = answers[0]
        if all(isinstance(answer, str | int) for answer in answers):
            return cls("labels", tuple(given or _label_names(answers, data_labels)))
        keys = tuple(sorted(first, key=str)) if isinstance(first, Mapping) else ()
        if given and sorted(map(label_key, given)) == sorted(map(label_key, keys)):
            keys = tuple(sorted(keys, key=lambda key: class_number(key, given)))
        scores = _matrix(answers, keys)
        own = keys or range(max(2, scores.shape[1]))
        names = (f"not {own[0]}", str(own[0])) if len(own) == 1 else tuple(map(str, own))
        kind = "probabilities" if scores.min() >= 0 and scores.max() <= 1 else "logits"
        return cls(kind, renamed(names, given), keys)

    def __call__(self, answers: list[Any]) -> np.ndarray:
        if self.kind == "labels":
            try:
                scores = np.eye(len(self.labels))[[class_number(answer, self.labels) for answer in answers]]
            except UnfoolError as error:
                raise ModelError(f"The model gave an unexpected answer. {error}") from error
        else:
            scores = _matrix(answers, self.keys)
            if max(2, scores.shape[1]) != len(self.labels):
                raise ModelError(f"The model gave {scores.shape[1]} scores for a text; expected {len(self.labels)}.")
            if self.kind == "logits":
                return log_probabilities(scores)
            scores = _distribution(scores)
        return np.log(scores.clip(min=_SMALLEST))


def as_answers(output: Any, count: int) -> list[Any]:
    """One plain Python answer per text."""
    output = output.tolist() if hasattr(output, "tolist") else output
    if not isinstance(output, Sequence) or isinstance(output, str) or len(output) != count:
        received = f"{len(output)} rows" if isinstance(output, list | tuple) else f"{output!r:.60}"
        raise ModelError(f"The model gave {received} for {count} text(s); expected {count}. Return one row per text.")
    return [_plain(answer.tolist() if hasattr(answer, "tolist") else answer) for answer in output]


def score_of(label: str, answer: Any, names: Sequence[str] | None) -> float:
    """One of an answer's independent scores. `names` gives their order, unless they come as a dictionary."""
    if isinstance(answer, Mapping):
        names, answer = list(map(str, answer)), list(answer.values())
    if not isinstance(answer, list | tuple) or (names and len(names) != len(answer)):
        raise UnfoolError(f"--for-label needs a score for each label, but the model gave {answer!r:.60}.")
    return float(answer[class_number(label, names or [str(number) for number in range(len(answer))])])


def _plain(answer: Any) -> Any:
    """Unwrap the answers of a transformers pipeline: every label with its score, or the best alone."""
    match answer:
        case {"label": label}:
            return label
        case [{"label": _, "score": _}, *_]:
            return {entry["label"]: entry["score"] for entry in answer}
    return answer


def _label_names(answers: list[Any], data_labels: Sequence[object]) -> tuple[str, ...]:
    own, known = class_names(answers), class_names(data_labels)
    numbered = all(name.isdecimal() for name in own)
    if numbered == all(name.isdecimal() for name in known):
        return class_names([*own, *known, *(("0", "1") if numbered and set(own) <= {"0", "1"} else ())])
    if len(own) < max(2, len(known)):
        raise UnfoolError(f"The model answered only {', '.join(own)}. Name all its classes, as in --labels ham,spam.")
    return own


def _matrix(answers: list[Any], keys: tuple[Any, ...]) -> np.ndarray:
    try:
        rows = [[answer[key] for key in keys] for answer in answers] if keys else answers
        scores = np.array(rows, dtype=np.float64).reshape(len(answers), -1)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise ModelError(
            f"Cannot read the model's answers, such as {answers[0]!r:.80}. "
            "Return the same kind of answer for every text: scores for all classes, one score, or a label."
        ) from error
    if not scores.size or not np.isfinite(scores).all():
        row = scores[np.isfinite(scores).all(1).argmin()]
        raise ModelError(f"The model gave {row.tolist()} (NaN, infinite or empty); expected finite scores.")
    return scores


def _distribution(scores: np.ndarray) -> np.ndarray:
    if scores.min() < 0 or scores.max() > 1 + 1e-6:
        raise ModelError(
            f"The model gave scores from {scores.min():.3g} to {scores.max():.3g}, where its first answers "
            "looked like probabilities. Return probabilities, by applying the sigmoid or softmax yourself."
        )
    if scores.shape[1] == 1:
        return np.hstack([1 - scores, scores])
    if (off := np.abs(scores.sum(1) - 1)).max() > _SUM_TOLERANCE:
        raise ModelError(
            f"The model gave {scores[off.argmax()].round(3).tolist()}, which do not add up to 1, so they look like "
            "independent (multi-label) scores. Name the one that you care about with --for-label."
        )
    return scores
