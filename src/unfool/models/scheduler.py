"""Runs many searches at once, so that each model gets few and large calls."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import islice, starmap
from typing import Any, NamedTuple, TypeVar

from unfool.errors import ModelError

T = TypeVar("T")
Model = Callable[[Sequence[Any]], Any]
"""A function from a list to a list."""

DEFAULT_WINDOW = 64


class Request(NamedTuple):
    model: Model
    items: Sequence[Any]
    fresh: bool  # each item needs an answer of its own, even if it repeats another


Steps = Generator[Request, Any, T]
"""Code written for one example. It yields requests, receives their answers and returns a T."""


def ask(model: Model, items: Sequence[Any], fresh: bool = False) -> Steps[list[Any]]:
    return (yield Request(model, items, fresh)) if items else []


def run_pooled(searches: Iterable[Steps[T]], window: int = DEFAULT_WINDOW) -> Iterator[T]:
    """Advance up to `window` searches together, and yield each one's result as it finishes.

    Each round calls the model that most searches wait for, and the other queues grow meanwhile.
    A ModelError is raised inside just those searches whose requests cause it.
    """
    waiting = iter(searches)
    ready: list[tuple[Steps[T], Any]] = []
    asking: dict[tuple[Model, bool], list[tuple[Steps[T], Request]]] = defaultdict(list)
    while True:
        running = sum(map(len, asking.values()))
        while ready or (running < window and (ready := [(search, None) for search in islice(waiting, 1)])):
            search, reply = ready.pop()
            try:
                request = search.throw(reply) if isinstance(reply, ModelError) else search.send(reply)
            except StopIteration as finished:
                yield finished.value
            else:
                asking[request.model, request.fresh].append((search, request))
                running += 1
        if not running:
            return
        group = asking.pop(max(asking, key=lambda key: len(asking[key])))
        replies = _answer([request for _, request in group])
        ready = [(search, reply) for (search, _), reply in zip(group, replies, strict=True)][::-1]


def run_in_order(searches: Iterable[Steps[T]], window: int = DEFAULT_WINDOW) -> Iterator[T]:
    """As `run_pooled`, but a result waits until all earlier ones are out."""

    def numbered(number: int, search: Steps[T]) -> Steps[tuple[int, T]]:
        return number, (yield from search)

    results: dict[int, T] = {}
    due = 0
    for number, result in run_pooled(starmap(numbered, enumerate(searches)), window):
        results[number] = result
        while due in results:
            yield results.pop(due)
            due += 1


def each_once(model: Model, items: Sequence[Any]) -> list[Any]:
    """The model's answer for each item. An item that repeats is read once."""
    distinct = list(dict.fromkeys(items))
    answers = dict(zip(distinct, model(distinct), strict=True))
    return [answers[item] for item in items]


class Remembering:
    """A model that answers a recent item from memory. It must not be a randomized one."""

    def __init__(self, model: Model, most: int = 20_000) -> None:
        self._model, self._most = model, most
        self._answers: dict[bytes, Any] = {}

    def __call__(self, items: Sequence[Any]) -> list[Any]:
        if len(self._answers) > self._most:
            self._answers.clear()
        keys = [blake2b(ascii(item).encode(), digest_size=16).digest() for item in items]  # texts can be long
        if new := {key: item for key, item in zip(keys, items, strict=True) if key not in self._answers}:
            self._answers.update(zip(new, self._model(list(new.values())), strict=True))
        return [self._answers[key] for key in keys]


def _answer(requests: list[Request]) -> list[list[Any] | ModelError]:
    model, _, fresh = requests[0]
    items = [item for request in requests for item in request.items]
    try:
        answers = iter(model(items) if fresh else each_once(model, items))
    except ModelError as error:
        half = len(requests) // 2
        return _answer(requests[:half]) + _answer(requests[half:]) if half else [error]
    return [list(islice(answers, len(request.items))) for request in requests]
