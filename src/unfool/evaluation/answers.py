"""Scoring answers as SQuAD does (Rajpurkar et al. 2016), and letting attacks work on an answerer."""

import re
from collections import Counter
from collections.abc import Sequence
from string import punctuation
from typing import Any

import numpy as np

from unfool.data.questions import Question
from unfool.data.rows import Row
from unfool.evaluation.predictions import in_chunks
from unfool.models.victims.answering import Answer, Answerer
from unfool.models.victims.classifier import Classifier, log_probabilities
from unfool.models.victims.transformer import fingerprint_of

_NO_PUNCTUATION, _ARTICLES = str.maketrans("", "", punctuation), re.compile(r"\b(?:a|an|the)\b")
_RIGHT = 0.5  # F1


def _words(answer: str) -> list[str]:
    return _ARTICLES.sub(" ", answer.lower().translate(_NO_PUNCTUATION)).split()


def exact_match(answer: str, accepted: Sequence[str]) -> float:
    return float(_words(answer) in map(_words, accepted))


def f1(answer: str, accepted: Sequence[str]) -> float:
    given = Counter(_words(answer))
    wanted = (Counter(_words(one)) for one in accepted)
    return max(2 * (given & one).total() / max(1, given.total() + one.total()) for one in wanted)


def answer_scores(answerer: Answerer, questions: Sequence[Question]) -> dict[str, np.ndarray]:
    """Each measure's value for each question."""
    found = in_chunks(answerer, [(one.context, one.question) for one in questions], "answering")
    pairs = [(answers[0].text, one.answers) for answers, one in zip(found, questions, strict=True)]
    return {measure.__name__: np.array([measure(*pair) for pair in pairs]) for measure in (exact_match, f1)}


class _Context(str):
    """Carries its question's answers through a search, which edits the question alone."""

    answers: tuple[str, ...]

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and self.answers == getattr(other, "answers", None)

    __hash__ = str.__hash__


def as_rows(questions: Sequence[Question]) -> list[Row]:
    def context(question: Question) -> str:
        carrier = _Context(question.context)
        carrier.answers = question.answers
        return carrier

    return [Row(one.id, (context(one), one.question), "right" if one.answers else None) for one in questions]


def as_victim(answerer: Answerer, name: str) -> Classifier:
    """A classifier of `as_rows` into wrong and right, by how far the best right answer leads the best wrong one."""

    def lead(answers: list[Answer], accepted: Sequence[str]) -> float:
        best = {f1(answer.text, accepted) >= _RIGHT: answer.score for answer in reversed(answers)}
        return best.get(True, answers[-1].score - 1) - best.get(False, answers[-1].score - 1)

    def score(pairs: Sequence[Any]) -> np.ndarray:
        leads = [lead(answers, context.answers) for answers, (context, _) in zip(answerer(pairs), pairs, strict=True)]
        return log_probabilities(np.array(leads)[:, None])

    unknown = answerer.network.tokenizer.unk_token or "[UNK]"
    return Classifier(name, fingerprint_of(answerer.network), ("wrong", "right"), score, score, unknown_token=unknown)
