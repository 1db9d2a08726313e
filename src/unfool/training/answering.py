"""Training extractive question answering."""

from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor

from unfool.data.questions import Question
from unfool.errors import UnfoolError
from unfool.models.engine.network import Network
from unfool.models.victims.answering import Answerer, Window
from unfool.training.fit import Schedule, fit
from unfool.training.workshop import Workshop


def _positions(window: Window, span: tuple[int, int]) -> tuple[int, int]:
    """Of the answer's first and last tokens. A window that lacks some of it points at the class token."""
    inside = [at for at, (start, end) in enumerate(window.offsets) if start < span[1] and span[0] < end]
    whole = inside and window.offsets[0][0] <= span[0] and span[1] <= window.offsets[-1][1]
    return (window.first + inside[0], window.first + inside[-1]) if whole else (0, 0)


def fit_answerer(
    network: Network, questions: Sequence[Question], schedule: Schedule, workshop: Workshop
) -> tuple[Network, Counter[str]]:
    """Also counts the questions that it trained on, and those that needed care or were left out."""
    answerer, texts, wanted, counts = Answerer(network, schedule.max_length), [], [], Counter[str]()
    for question in questions:
        if question.span is None:
            counts["answer_missing" if question.answers else "unlabelled"] += 1
            continue
        windows = list(answerer.windows(question.context, question.question))
        places = [_positions(window, question.span) for window in windows]
        counts["long_contexts"] += len(windows) > 1
        counts["trained_on" if any(map(any, places)) else "answer_too_long"] += 1
        if any(map(any, places)):
            texts += [window.tokens for window in windows]
            wanted += places
    if not texts:
        raise UnfoolError("No row has an answer that occurs in its context. Answers must be copied from the context.")

    def loss(logits: Tensor, indices: list[int]) -> Tensor:
        each = zip(indices, logits.split([len(texts[index].ids) for index in indices]), strict=True)
        return -torch.stack([rows.log_softmax(0)[list(wanted[index]), [0, 1]].mean() for index, rows in each]).sum()

    return fit(network, texts, loss, schedule, "training", workshop), counts
