"""Curves as coordinates for the page's SVG charts, which are 100 units wide and high."""

from collections.abc import Callable, Mapping
from math import ceil, log10
from typing import NamedTuple

from unfool.evaluation.breakdown import Curve


class Chart(NamedTuple):
    title: str
    axis: str
    ticks: list[tuple[float, str]]
    paths: dict[str, str]


def _steps(curves: Mapping[str, Curve], across: Callable[[float], float]) -> dict[str, str]:
    def path(curve: Curve) -> str:
        points = {round(100 * across(limit), 1): round(100 * (1 - accuracy), 1) for limit, accuracy in curve[1:]}
        return f"M0 {100 * (1 - curve[0][1]):.1f}" + "".join(f"H{x}V{y}" for x, y in points.items()) + "H100"

    return {name: path(curve) for name, curve in curves.items()}


def by_queries(curves: Mapping[str, Curve]) -> Chart:
    decades = ceil(log10(max(10, *(curve[-1][0] for curve in curves.values()))))
    ticks = [(100 * power / decades, f"{10**power:,}") for power in range(decades + 1)]
    paths = _steps(curves, lambda queries: log10(max(1, queries)) / decades)
    return Chart("Accuracy against query budget", "Queries allowed for each text", ticks, paths)


def by_share_edited(curves: Mapping[str, Curve]) -> Chart:
    widest = 0.4 if max(curve[-1][0] for curve in curves.values()) <= 0.4 else 1.0
    ticks = [(25.0 * step, f"{widest * step / 4:.0%}") for step in range(5)]
    paths = _steps(curves, lambda share: share / widest)
    return Chart("Accuracy against edit size", "Share of the words that may be edited", ticks, paths)
