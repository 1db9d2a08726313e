"""A detector's scores, with the plots of Wang et al."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.manifold import TSNE

from unfool.data.detection import Sample
from unfool.data.rows import sample
from unfool.defenses.detector import Detector
from unfool.evaluation.detection import detection_scores
from unfool.reports.plotting import plot
from unfool.storage import write_json

SCORES = "scores.json"
_CLEAN, _DETECTED, _UNDETECTED = "#0072b2", "#e69f00", "#b2182b"
_MAPPED_TEXTS, _PERPLEXITY = 1000, 30


def write_scores(folder: Path, detector: Detector, samples: Sequence[Sample]) -> dict[str, Any]:
    figures, degrees = detection_scores(detector, samples)
    write_json(folder / SCORES, figures)
    attacked, threshold = np.array([one.attacked for one in samples]), detector.tuning.threshold
    with plot(folder / "histogram.png", "Degree of Anomaly of clean and attacked texts") as axes:
        sides = [degrees[~attacked], degrees[attacked]]
        axes.hist(sides, 20, range=(0, 1), color=[_CLEAN, _DETECTED], label=["clean", "attacked"])
        axes.axvline(threshold, color="grey", linestyle="--", label="threshold")
        axes.set(xlabel="Degree of Anomaly", ylabel="Texts")
        axes.legend(frameon=False)

    shown = [at for at in sample(range(len(samples)), _MAPPED_TEXTS, seed=0) if any(detector.windows(samples[at].text))]
    if len(shown) > 3:
        features = detector.features([samples[at].text for at in shown])
        points = TSNE(perplexity=min(_PERPLEXITY, (len(shown) - 1) / 3), random_state=0).fit_transform(features)
        _plot_map(folder / "tsne.png", points, attacked[shown], degrees[shown] >= threshold)
    return figures


def _plot_map(path: Path, points: np.ndarray, attacked: np.ndarray, flagged: np.ndarray) -> None:
    with plot(path, "The texts as the detector sees them (t-SNE)") as axes:
        for name, chosen, colour, marker in (
            ("clean", ~attacked, _CLEAN, "o"),
            ("attacked, detected", attacked & flagged, _DETECTED, "^"),
            ("attacked, undetected", attacked & ~flagged, _UNDETECTED, "x"),
        ):
            axes.scatter(
                points[chosen, 0],
                points[chosen, 1],
                s=14,
                c=colour,
                marker=marker,
                alpha=0.7,
                label=f"{name} ({chosen.sum()})",
            )
        axes.set_axis_off()
        axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, fontsize="small")


def plot_sizes(folder: Path, accuracies: Sequence[tuple[int, float]]) -> None:
    write_json(folder / "sizes.json", [{"trained_on": size, "accuracy": value} for size, value in accuracies])
    sizes, values = zip(*accuracies, strict=True)
    with plot(folder / "sizes.png", "Accuracy against training size") as axes:
        axes.semilogx(sizes, [100 * value for value in values], "o-", color=_CLEAN)
        axes.set(xlabel="Training texts", ylabel="Validation accuracy, %")
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.minorticks_off()
