"""Intervals and paired tests."""

from collections.abc import Sequence
from math import sqrt
from typing import Any

import numpy as np

_Z = 1.959964  # 95%


def rate(name: str, values: Sequence[float]) -> dict[str, object]:
    """The mean of values from 0 to 1, and its 95% Wilson interval. Both are None if there are no values."""
    if not (count := len(values)):
        return {name: None, f"{name}_interval": None}
    share, pull = sum(values) / count, _Z**2 / count
    centre, reach = share + pull / 2, _Z * sqrt(share * (1 - share) / count + pull / (4 * count))
    interval = [max(0.0, (centre - reach) / (1 + pull)), min(1.0, (centre + reach) / (1 + pull))]
    return {name: share, f"{name}_interval": interval}


def paired_p_value(first: Sequence[float], second: Sequence[float]) -> float:
    """The two-sided sign test on the same rows, which for right-or-wrong results is McNemar's exact test."""
    from scipy.stats import binomtest  # a second to import, and only comparisons need it

    changes = [round(b) - round(a) for a, b in zip(first, second, strict=True) if round(a) != round(b)]
    return float(binomtest(changes.count(1), len(changes)).pvalue) if changes else 1.0


def paired_difference(first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    """How much higher the first is on the same rows, with a 95% interval, and whether that is more than noise."""
    from scipy.stats import ttest_1samp

    gaps = first - second
    reach = _Z * gaps.std(ddof=1) / sqrt(len(gaps)) if len(gaps) > 1 else 1.0
    if not gaps.std() or np.isin(gaps, (-1, 0, 1)).all():
        p_value = paired_p_value(np.ceil(-gaps.clip(max=0)).tolist(), np.ceil(gaps.clip(min=0)).tolist())
    else:
        p_value = float(ttest_1samp(gaps, 0).pvalue)
    interval = [max(-1.0, float(gaps.mean() - reach)), min(1.0, float(gaps.mean() + reach))]
    return {"mean": float(gaps.mean()), "interval": interval, "p_value": p_value, "beyond_noise": p_value < 0.05}
