"""Extractive question answering, with a window that slides over long contexts."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from os import PathLike
from typing import NamedTuple

import numpy as np
import transformers

from unfool.errors import UnfoolError
from unfool.models.engine.network import Network, to_numpy
from unfool.models.engine.packing import Tokens
from unfool.models.engine.precision import float_precision
from unfool.models.victims.function import names_python_object

ANSWERER = "AutoModelForQuestionAnswering"
_WINDOW, _LONGEST_QUESTION, _LONGEST_ANSWER, _CANDIDATES = 384, 64, 30, 20  # tokens, and spans


class Window(NamedTuple):
    tokens: Tokens
    first: int  # the position of the context's first token
    offsets: list[tuple[int, int]]  # of the context's tokens


class Answer(NamedTuple):
    score: float
    text: str


def answers_questions(model: object) -> bool:
    """Whether this names a transformers model for question answering."""
    if not isinstance(model, str | PathLike) or names_python_object(str(model)) or "://" in str(model):
        return False
    with suppress(OSError, ValueError):
        config, _ = transformers.PreTrainedConfig.get_config_dict(model)
        return any(name.endswith("ForQuestionAnswering") for name in config.get("architectures") or ())
    return False


class Answerer:
    """(context, question) pairs to their likeliest answers, best first."""

    def __init__(self, network: Network, max_length: int | None = None) -> None:
        if not (network.tokenizer.is_fast and hasattr(network.model, "qa_outputs")):
            raise UnfoolError("Question answering needs an encoder with a fast tokenizer, such as BERT or RoBERTa.")
        self.network, self._length = network, min(network.window, max_length or _WINDOW)

    def windows(self, context: str, question: str) -> Iterator[Window]:
        """Neighbours overlap by a third of their length, so that a short answer is whole in one of them."""
        tokenizer = self.network.tokenizer
        asked = tokenizer(question, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        if len(ends := asked["offset_mapping"]) > (most := min(_LONGEST_QUESTION, self._length // 3)):
            question = question[: ends[most - 1][1]]
        whole = tokenizer([(question, context)], return_offsets_mapping=True, verbose=False)
        ids, inside = whole["input_ids"][0], [at for at, owner in enumerate(whole.sequence_ids(0)) if owner == 1]
        types = whole["token_type_ids"][0] if "token_type_ids" in whole else [0] * len(ids)
        first, end = (inside[0], inside[-1] + 1) if inside else (len(ids), len(ids))
        room = self._length - len(ids) + len(inside)
        overlap = min(self._length // 3, room // 2)
        for start in range(first, max(first + 1, end - overlap), room - overlap):
            kept = slice(start, min(end, start + room))
            tokens = Tokens(*(row[:first] + row[kept] + row[end:] for row in (ids, types)))
            yield Window(tokens, first, whole["offset_mapping"][0][kept])

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[list[Answer]]:
        cut = [list(self.windows(*pair)) for pair in pairs]
        head, texts = self.network.model.qa_outputs, [window.tokens for windows in cut for window in windows]
        precision = float_precision(self.network.device)
        logits = iter(self.network.map_states(texts, lambda states: to_numpy(head(states.to(head.weight))), precision))
        return [
            sorted((a for w in windows for a in _best_spans(context, w, next(logits))), reverse=True) or [Answer(0, "")]
            for (context, _), windows in zip(pairs, cut, strict=True)
        ]


def _best_spans(context: str, window: Window, logits: np.ndarray) -> Iterator[Answer]:
    starts, ends = logits[window.first : window.first + len(window.offsets)].T
    firsts, lasts = (np.argsort(-side)[:_CANDIDATES] for side in (starts, ends))
    lengths = lasts[None] - firsts[:, None]
    scores = np.where((lengths >= 0) & (lengths < _LONGEST_ANSWER), starts[firsts, None] + ends[lasts], -np.inf)
    for row, column in zip(*np.unravel_index(np.argsort(-scores, axis=None)[:_CANDIDATES], scores.shape), strict=True):
        if scores[row, column] > -np.inf:
            text = context[window.offsets[firsts[row]][0] : window.offsets[lasts[column]][1]]
            yield Answer(float(scores[row, column]), text)
