"""Scoring a detector on texts that are known to be clean or attacked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score, roc_curve

from unfool.data.detection import Sample
from unfool.defenses.detector import Detector
from unfool.evaluation.statistics import rate
from unfool.progress import track
from unfool.text.spans import as_input

_CHUNK = 512
_FALSE_ALARMS = (1, 5)  # percent


def detection_scores(detector: Detector, samples: Sequence[Sample]) -> tuple[dict[str, Any], np.ndarray]:
    """The figures, and each sample's Degree of Anomaly."""
    inputs = [as_input(one.text, one.premise) for one in samples]
    chunks = (detector.scan(inputs[at : at + _CHUNK]) for at in range(0, len(inputs), _CHUNK))
    scans = ((scan.anomaly, scan.log_odds) for chunk in chunks for scan in chunk)
    degrees, log_odds = np.array(list(track(scans, "scoring", len(samples)))).T
    log_odds = np.nan_to_num(log_odds, posinf=1e9, neginf=-1e9)  # they keep the ranks that a degree of 1 loses
    attacked, flagged = np.array([one.attacked for one in samples]), degrees >= detector.tuning.threshold
    alarms, recalls, _ = roc_curve(attacked, log_odds, drop_intermediate=False)
    figures = {
        "examples": len(samples),
        "attacked": int(attacked.sum()),
        "threshold": detector.tuning.threshold,
        **rate("accuracy", (flagged == attacked).tolist()),
        **rate("precision", attacked[flagged].tolist()),
        **rate("recall", flagged[attacked].tolist()),
        **rate("false_alarms", flagged[~attacked].tolist()),
        "f1": float(2 * (flagged & attacked).sum() / (flagged.sum() + attacked.sum())),
        "auroc": float(roc_auc_score(attacked, log_odds)),
    }
    at_alarms = {f"recall_at_{share}_percent": float(recalls[alarms <= share / 100].max()) for share in _FALSE_ALARMS}
    return figures | at_alarms, degrees
