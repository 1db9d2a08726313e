"""The frame that all saved plots share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure


@contextmanager
def plot(path: Path, title: str = "", height: float = 4.4) -> Iterator[Axes]:
    figure = Figure(figsize=(6.4, height), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.set_title(title, loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    yield axes
    figure.savefig(path)
