"""The anomaly detector (Wang et al., section IV-A), with a head for single words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, inf, log
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.special import expit

from unfool.defenses.disagreement import disagreement
from unfool.defenses.hints import hints
from unfool.defenses.windows import Window, Windows
from unfool.errors import UnfoolError
from unfool.models.engine.network import Network, to_numpy
from unfool.models.engine.precision import fastest_precision, float_precision
from unfool.models.victims.classifier import Classifier
from unfool.text.disguise import disguised_spans
from unfool.text.spans import Input, editable_field

DEFAULT_THRESHOLD, DEFAULT_FALSE_ALARMS = 0.5, 0.05
OUTPUTS = ("evidence", "tampered")
"""For each token: its evidence that the text was attacked, and whether its own word was, both as log-odds."""

_REMEMBERED_WINDOWS = 20_000
_SOFTNESS = 3.0  # of the maximum over windows, so that several odd ones outweigh one honest typo
_SUSPECT = 0.5  # of the likeliest word's chance; from there up, a word is pointed out


@dataclass(frozen=True)
class Tuning:
    """What detector.json stores beside the network."""

    threshold: float = DEFAULT_THRESHOLD
    length_penalty: float = _SOFTNESS
    """Log-odds taken off for each factor of e in a text's number of windows."""
    reads_words: bool = True
    """The paper's recipe has no marks and no word head, and reads the class token alone."""


class Scan(NamedTuple):
    log_odds: float
    """Infinite if a rule fired, and minus infinity if there is nothing to read."""
    words: list[tuple[int, int, float]]
    """Offsets, and the chance that the word was tampered with."""
    windows: int

    @property
    def anomaly(self) -> float:
        return float(expit(self.log_odds))

    @property
    def suspects(self) -> list[tuple[int, int]]:
        """The words to point at if the text is flagged: at least the likeliest one."""
        cut = _SUSPECT * max((chance for *_, chance in self.words), default=0)
        merged: list[tuple[int, int]] = []
        for start, end, _ in sorted(word for word in self.words if word[2] >= cut):
            if merged and start < merged[-1][1]:
                start, end = merged[-1][0], max(merged.pop()[1], end)
            merged.append((start, end))
        return merged


class Detector:
    """Inputs to their Degree of Anomaly: the probability that an attack made them.

    Of a pair it reads the second text, the one that attacks edit. A `victim` adds its own doubts.
    """

    def __init__(self, network: Network, tuning: Tuning = Tuning(), victim: Classifier | None = None) -> None:
        self.network, self.tuning, self.victim = network, tuning, victim
        self.windows = Windows(network, marks=tuning.reads_words)
        # Edited copies of a long text have most of their windows in common.
        self._remembered: dict[str, dict[tuple[int, ...], np.ndarray]] = defaultdict(dict)

    def __call__(self, inputs: Sequence[Input], fast: bool = False) -> np.ndarray:
        return np.array([scan.anomaly for scan in self.scan(inputs, fast)])

    def scan(self, inputs: Sequence[Input], fast: bool = False) -> list[Scan]:
        texts = list(dict.fromkeys(map(editable_field, inputs)))
        cut = [[window for window in self.windows(text) if window.is_english] for text in texts]
        precision = (fastest_precision if fast else float_precision)(self.network.device)
        outputs = self._remembered[precision]
        if len(outputs) > _REMEMBERED_WINDOWS:
            outputs.clear()
        new = {key: w.tokens for windows in cut for w in windows if (key := tuple(w.tokens.ids)) not in outputs}
        head = self.network.model.classifier
        answers = self.network.map_states(list(new.values()), lambda states: to_numpy(head(states)).copy(), precision)
        outputs.update(zip(new, answers, strict=True))
        scans = {
            text: self._conclude(text, [(window, outputs[tuple(window.tokens.ids)]) for window in windows])
            for text, windows in zip(texts, cut, strict=True)
        }
        added = disagreement(inputs, self.victim) if self.victim and inputs else np.zeros(len(inputs))
        found = (scans[editable_field(item)] for item in inputs)
        return [scan._replace(log_odds=scan.log_odds + more) for scan, more in zip(found, added.tolist(), strict=True)]

    def findings(self, inputs: Sequence[Input]) -> list[dict[str, Any]]:
        """The answers as users get them."""
        scans = ((scan, scan.anomaly >= self.tuning.threshold) for scan in self.scan(inputs))
        return [
            {"anomaly": scan.anomaly, "flagged": flagged, "spans": list(map(list, scan.suspects)) if flagged else []}
            for scan, flagged in scans
        ]

    def witnesses(self, window: Window) -> list[int]:
        """The positions whose evidence adds up to the window's."""
        return [0, *window.positions] if self.tuning.reads_words else [0]

    def features(self, texts: Sequence[str]) -> np.ndarray:
        """For each text, the network's last states, averaged by their evidence. Each text must have a window."""
        head, precision, features = self.network.model.classifier, float_precision(self.network.device), []
        for text in texts:
            windows = list(self.windows(text))
            states = self.network.map_states([window.tokens for window in windows], lambda rows: rows, precision)
            with torch.inference_mode():
                rows = torch.cat([one[self.witnesses(window)] for one, window in zip(states, windows, strict=True)])
                features.append(to_numpy(head(rows)[:, 0].softmax(0) @ rows))
        return np.array(features)

    def _conclude(self, text: str, read: list[tuple[Window, np.ndarray]]) -> Scan:
        words = [(span.start, span.end, 1.0) for span in disguised_spans(text)]
        log_odds = inf if words else -inf
        evidence = np.array([outputs[0, 0] for _, outputs in read], dtype=float)
        for at, (window, outputs) in enumerate(read if self.tuning.reads_words else ()):
            own, tampered = outputs[window.positions].T + hints(text, window.units)
            evidence[at] = np.logaddexp.reduce(own, initial=evidence[at])
            chances = zip(window.units, expit(tampered).tolist(), strict=True)
            words += [(unit.start, unit.end, chance) for unit, chance in chances if unit.is_word]
        if read and log_odds < inf:
            total = _SOFTNESS * np.logaddexp.reduce(evidence / _SOFTNESS)
            log_odds = float(total) - self.tuning.length_penalty * log(len(read))
        return Scan(log_odds, words, len(read))

    def afresh(self) -> "Detector":
        """A twin that remembers no text, for timing."""
        return Detector(self.network, self.tuning, self.victim)

    def with_threshold(self, threshold: float) -> "Detector":
        return Detector(self.network, replace(self.tuning, threshold=threshold), self.victim)


def rows_to_calibrate(false_alarms: float) -> int:
    """The fewest clean rows that can tell this rate."""
    if not 0 < false_alarms < 1:
        raise UnfoolError(f"--false-alarms is {false_alarms}; give a share between 0 and 1, such as 0.05 for 5%.")
    return ceil(1 / false_alarms)


def calibrated_threshold(clean_degrees: Sequence[float] | np.ndarray, false_alarms: float) -> float:
    """The Degree of Anomaly that new clean texts like these will reach at the given rate."""
    if len(clean_degrees) < (needed := rows_to_calibrate(false_alarms)):
        raise UnfoolError(
            f"Calibrating to {false_alarms:.2%} false alarms needs {needed:,} clean rows or more, and is steady from "
            f"{20 * needed:,}; there are {len(clean_degrees):,}. Give more rows, or raise --false-alarms."
        )
    quantile = np.quantile(clean_degrees, 1 - false_alarms, method="weibull")
    return min(1.0, float(np.nextafter(quantile, 1)))
