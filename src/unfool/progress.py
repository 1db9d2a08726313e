"""Progress bars, on standard error."""

from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

from rich import progress
from rich.console import Console
from rich.markup import escape

T = TypeVar("T")

shown = ContextVar("shown", default=False)
"""The command turns this on. Calls from Python stay quiet."""


def track(items: Iterable[T], description: str, total: int, done: int = 0) -> Iterator[T]:
    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with progress.Progress(
        "{task.description}", *columns, console=Console(stderr=True), disable=not (shown.get() and total)
    ) as bar:
        yield from bar.track(items, total, completed=done, description=escape(description))
