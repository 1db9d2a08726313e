"""One row against one attack, from the clean answer to the record."""

import time
from collections.abc import Iterable, Iterator
from math import inf
from random import Random
from typing import Any

import numpy as np

from unfool.attacks.attack import Attack
from unfool.attacks.goal import Goal, Threshold
from unfool.attacks.probe import Probe
from unfool.attacks.strategies import Strategy, choose_strategies
from unfool.data.labels import class_number
from unfool.data.rows import Row
from unfool.errors import ModelError, UnfoolError
from unfool.evaluation.measures import edit_sizes
from unfool.evaluation.settings import Settings
from unfool.evaluation.verdict import SCORING_DRAWS, Verdict, clean_scores, score, strongest
from unfool.models.scheduler import DEFAULT_WINDOW, Steps, ask, run_pooled
from unfool.models.victims.classifier import Classifier
from unfool.text.spans import Text

Record = dict[str, Any]


class Trials:
    """Attacks rows of one victim under one set of settings."""

    def __init__(self, victim: Classifier, settings: Settings, concurrency: int = DEFAULT_WINDOW) -> None:
        self._victim, self._settings, self._concurrency = victim, settings, concurrency
        self._only, self._target, watched = (
            None if label is None else class_number(label, victim.labels)
            for label in (settings.only_class, settings.target, settings.threshold_class)
        )
        if self._only is not None and self._only == self._target:
            raise UnfoolError("--only-class and --target name the same class, which leaves nothing to attack.")
        self._threshold = None if settings.threshold is None else self._decision_rule(settings.threshold, watched)
        self._clean_scores: dict[int, np.ndarray] = {}

    def _decision_rule(self, value: float, label: int | None) -> Threshold:
        if not self._victim.has_scores:
            raise UnfoolError(f"{self._victim.name} gives labels only, so no threshold applies. Drop --threshold.")
        label = self._only if label is None else label
        if label is None and len(self._victim.labels) > 2:
            raise UnfoolError("Say which class --threshold is for, with --threshold-class.")
        return Threshold(1 if label is None else label, value)

    def run(self, name: str, attack: Attack, rows: Iterable[Row]) -> Iterator[Record]:
        """Yield each row's record as it finishes."""
        strategies = choose_strategies(attack, self._victim, self._settings.protocol, self._settings.strategies)
        if not strategies:
            raise UnfoolError(f"No strategy that you named applies to {name} on this model. Add --strategy direct.")
        return run_pooled((self._trial(row, name, strategies) for row in rows), self._concurrency)

    def _trial(self, row: Row, name: str, strategies: dict[str, Strategy]) -> Steps[Record]:
        text = Text.of(row.input)
        record: Record = {"id": row.id, "attack": name} | ({} if text.premise is None else {"premise": text.premise})
        record |= {"original": text.original, "adversarial": None, "label": row.label}
        record |= {"label_name": self._victim.labels[row.label], "outcome": "error", "stop_reason": "error"}
        record |= {"queries": 0, "clean": 0.0, "accuracy": 0.0}
        try:
            yield from self._fill(record, row, text, strategies)
        except ModelError as error:
            record["error"] = str(error)
        return record

    def _fill(self, record: Record, row: Row, text: Text, strategies: dict[str, Strategy]) -> Steps[None]:
        victim, goal = self._victim, Goal(row.label, self._target, self._threshold)
        paper = self._settings.protocol == "paper"
        if row.id not in self._clean_scores:
            self._clean_scores[row.id] = yield from clean_scores(text, victim, goal, 1 if paper else SCORING_DRAWS)
        scores = self._clean_scores[row.id]
        clean = Verdict(text, scores, float((goal.decisions(scores) == row.label).mean()))
        record["clean"] = clean.accuracy
        if clean.broken:
            record |= {"outcome": "misclassified", "stop_reason": "misclassified"}
            return
        if self._only not in (None, row.label) or self._target == row.label:
            record |= {"outcome": "held", "stop_reason": "not_attacked", "accuracy": clean.accuracy}
            return

        deadline = time.monotonic() + (self._settings.timeout or inf)
        verdicts: dict[str, Verdict] = {}
        reports: dict[str, Record] = {}
        for name, strategy in strategies.items():
            if not self._settings.strategy and not _still_needed(name, verdicts):
                continue
            start = np.logaddexp.reduce(scores) - np.log(len(scores))
            if strategy.opponent is not victim:
                (start,) = yield from ask(strategy.opponent.exact, [text.input])
            rng = Random(f"{self._settings.seed} {record['attack']} {name} {text.input!a}")
            budget = (self._settings.budget or strategy.attack.budget_for(text)) * strategy.tactics.draws
            probe = Probe(
                text,
                start,
                strategy.opponent,
                goal,
                strategy.attack.constraints,
                budget,
                rng,
                strategy.tactics,
                deadline,
            )
            try:
                reason = yield from strategy.attack.run(text, probe)
            finally:
                record["queries"] += probe.queries
            if reason == "timeout":
                record["stop_reason"] = reason
                return
            verdicts[name] = yield from self._judge(probe, clean)
            reports[name] = {
                "accuracy": verdicts[name].accuracy,
                "queries": probe.queries,
                "stop_reason": reason,
            }
            record["truncated"] = probe.truncated
        self._conclude(record, goal, verdicts, reports)

    def _judge(self, probe: Probe, clean: Verdict) -> Steps[Verdict]:
        victim = self._victim
        if probe.victim is victim and not victim.randomized and not victim.defense:  # the probe's confirmation is final
            if not probe.success:
                return clean
            return Verdict(probe.success[0], probe.success[1][None], 0.0, 1.0, 0.0)
        if probe.tactics.trust_first_flip:
            return (yield from score(probe.success[0], victim, probe.goal, 1)) if probe.success else clean
        return (yield from strongest([*probe.contenders, clean.text], victim, probe.goal))

    def _conclude(self, record: Record, goal: Goal, verdicts: dict[str, Verdict], reports: dict[str, Record]) -> None:
        """Keep the worst result. It is picked by the choosing draws, so that luck in scoring cannot pick it."""
        name = max(verdicts, key=lambda name: (verdicts[name].broken, verdicts[name].strength))
        worst, reason = verdicts[name], reports[name]["stop_reason"]
        record["accuracy"] = worst.accuracy
        if worst.broken and worst.text.edits:
            predicted = int(np.bincount(goal.decisions(worst.scores)).argmax())
            record |= {"outcome": "broken", "stop_reason": "success", "adversarial": worst.text.string}
            record |= {
                "predicted": predicted,
                "edits": [[s.start, s.end, new] for s, new in worst.text.edits],
            }
            record["measures"] = edit_sizes(worst.text)
        else:
            record |= {"outcome": "held", "stop_reason": "did_not_hold" if reason == "success" else reason}
        if self._settings.protocol != "paper" and (
            self._victim.randomized or self._victim.defense or list(reports) != ["direct"]
        ):
            record |= {"strategy": name, "strategies": reports}
            record |= {"strength": worst.strength, "resubmission": worst.lost_on_resubmission}
            record["right_or_flagged"] = min(verdict.right_or_flagged for verdict in verdicts.values())


def _still_needed(name: str, verdicts: dict[str, Verdict]) -> bool:
    """Until one breaks the row; after that, only to learn whether it also breaks without a flag."""
    if not any(verdict.broken for verdict in verdicts.values()):
        return True
    return name == "detector-aware" and all(verdict.right_or_flagged >= 0.5 for verdict in verdicts.values())
