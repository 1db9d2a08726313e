"""Loss curves."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from unfool.reports.plotting import plot

_POINTS, _STEPS_PER_POINT = 100, 5  # at most, and at least


def plot_losses(file: Path, curves: Mapping[str, Sequence[float]]) -> None:
    """Each point is the mean of a run of steps."""
    with plot(file, height=3.6) as axes:
        for name, losses in curves.items():
            points = min(max(2, len(losses) // _STEPS_PER_POINT), len(losses), _POINTS)
            runs = np.array_split(np.arange(len(losses)), points)
            axes.plot([run[-1] + 1 for run in runs], [np.take(losses, run).mean() for run in runs], label=name)
        axes.set(xlabel="Step", ylabel="Training loss", ylim=(0, None))
        if len(curves) > 1:
            axes.legend(frameon=False)
