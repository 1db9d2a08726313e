"""Loss curves."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

_POINTS, _STEPS_PER_POINT = 100, 5  # at most, and at least


def plot_losses(file: Path, curves: Mapping[str, Sequence[float]]) -> None:
    """Each point is the mean of a run of steps."""
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, losses in curves.items():
        runs = np.array_split(
            np.arange(len(losses)), min(max(2, len(losses) // _STEPS_PER_POINT), len(losses), _POINTS)
        )
        axes.plot([run[-1] + 1 for run in runs], [np.take(losses, run).mean() for run in runs], label=name)
    axes.set(xlabel="Step", ylabel="Training loss", ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    if len(curves) > 1:
        axes.legend(frameon=False)
    figure.savefig(file, dpi=130)
