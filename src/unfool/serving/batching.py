"""Answering concurrent requests in shared batches."""

import asyncio
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from unfool.errors import UnfoolError
from unfool.models.scheduler import Model, Steps, ask, run_in_order

_BATCH = 16_000  # characters, past which no further request joins a batch


class Overloaded(Exception):
    pass


class _Waiting(NamedTuple):
    model: Model
    items: Sequence[Any]
    size: int
    answer: asyncio.Future[Any]


class Batcher:
    """One thread runs the models. What arrives meanwhile makes the next batch, so a lone request never waits."""

    def __init__(self, room: int) -> None:
        self._room, self.load = room, 0
        """In characters, of the requests that are waiting or running."""
        self._waiting: deque[_Waiting] = deque()
        self._thread = ThreadPoolExecutor(1)
        self._task: asyncio.Task[None] | None = None

    async def __call__(self, model: Model, items: Sequence[Any], size: int) -> list[Any]:
        if self.load and self.load + size > self._room:
            raise Overloaded
        self._waiting.append(request := _Waiting(model, items, size, asyncio.get_running_loop().create_future()))
        self.load += size
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._work())
        return await request.answer

    async def _work(self) -> None:
        while self._waiting:
            batch, size = [], 0
            while self._waiting and size < _BATCH:
                batch.append(self._waiting.popleft())
                size += batch[-1].size
            answers = await asyncio.get_running_loop().run_in_executor(self._thread, _answer, batch)
            self.load -= size
            for request, answer in zip(batch, answers, strict=True):
                if not request.answer.done():
                    (request.answer.set_exception if isinstance(answer, Exception) else request.answer.set_result)(
                        answer
                    )


def _answer(batch: list[_Waiting]) -> list[Any]:
    """Each request's answers, or its error. A text that makes the model raise fails no other request."""

    def one(request: _Waiting) -> Steps[Any]:
        try:
            return (yield from ask(request.model, request.items, fresh=True))
        except UnfoolError as error:
            return error

    try:
        return list(run_in_order(map(one, batch), len(batch)))
    except Exception as error:  # the service must outlive it
        return [error] * len(batch)
