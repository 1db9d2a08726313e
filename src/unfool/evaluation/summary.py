"""Records to the figures of summary.json."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import Any

from unfool.evaluation.run_folder import FORMAT_VERSION
from unfool.evaluation.statistics import rate
from unfool.evaluation.trial import Record
from unfool.evaluation.warnings import warnings_for


@dataclass(slots=True)
class RowResult:
    """A row's worst result over all attacks."""

    label: int
    clean: float
    accuracy: float = 1.0
    resubmission: float = 0.0
    right_or_flagged: float = 1.0
    harm: tuple[bool, float] = (False, -1.0)

    def add(self, record: Record) -> None:
        self.clean = max(self.clean, record["clean"]) if record["outcome"] == "error" else record["clean"]
        # Of a randomized model's results, the worst is picked by the draws that chose them, not by their scores.
        harm = record["outcome"] != "held", record.get("strength", 1 - record["accuracy"])
        if harm > self.harm:
            self.harm, self.accuracy = harm, record["accuracy"]
            self.resubmission = record.get("resubmission", 1 - record["accuracy"])
        safe: Any = record.get("right_or_flagged", record["accuracy"])
        self.right_or_flagged = min(self.right_or_flagged, safe)


def _columns() -> dict[str, list[float]]:
    return defaultdict(list)


@dataclass
class _AttackTally:
    outcomes: Counter[str] = field(default_factory=Counter)
    stop_reasons: Counter[str] = field(default_factory=Counter)
    accuracies: list[float] = field(default_factory=list)
    successes: list[float] = field(default_factory=list)
    queries: list[int] = field(default_factory=list)
    measures: dict[str, list[float]] = field(default_factory=_columns)
    by_strategy: dict[str, list[float]] = field(default_factory=_columns)
    beyond_direct: Counter[str] = field(default_factory=Counter)
    truncated: int = 0
    first_error: str | None = None

    def add(self, record: Record) -> None:
        self.outcomes[record["outcome"]] += 1
        self.stop_reasons[record["stop_reason"]] += 1
        self.accuracies.append(record["accuracy"])
        self.truncated += record.get("truncated", False)
        self.first_error = self.first_error or record.get("error")
        if record["clean"] >= 0.5 and record["stop_reason"] != "not_attacked":
            self.successes.append(record["outcome"] == "broken")
            self.queries.append(record["queries"])
        for name, value in record.get("measures", {}).items():
            self.measures[name].append(value)
        reports = record.get("strategies", {})
        for name, report in reports.items():
            self.by_strategy[name].append(report["accuracy"])
            if "direct" in reports:
                self.beyond_direct[name] += report["accuracy"] < 0.5 <= reports["direct"]["accuracy"]

    def figures(self) -> dict[str, Any]:
        # One garbled text can have a perplexity in the millions, which would swamp a mean.
        averages = {name: (median if "perplexity" in name else fmean)(v) for name, v in self.measures.items()}
        strategies = {
            name: {"rows": len(values), "broken": sum(value < 0.5 for value in values)}
            | {"broken_where_direct_failed": self.beyond_direct[name]}
            | rate("accuracy", values)
            for name, values in self.by_strategy.items()
        }
        return {
            "rows": len(self.accuracies),
            "attacked": len(self.successes),
            **rate("accuracy_under_attack", self.accuracies),
            **rate("success_rate", self.successes),
            "mean_queries": fmean(self.queries) if self.queries else None,
            "outcomes": dict(self.outcomes),
            "stop_reasons": dict(self.stop_reasons),
            "truncated": self.truncated,
            "first_error": self.first_error,
            "measures": averages,
            "strategies": strategies,
        }


def row_results(records: Iterable[Record]) -> dict[int, RowResult]:
    rows: dict[int, RowResult] = {}
    for record in records:
        rows.setdefault(record["id"], RowResult(record["label"], record["clean"])).add(record)
    return rows


def _accuracies(rows: list[RowResult], clean: str, attacked: str) -> dict[str, Any]:
    return {
        "examples": len(rows),
        **rate(clean, [row.clean for row in rows]),
        **rate(attacked, [row.accuracy for row in rows]),
    }


def summarize(header: dict[str, Any], records: Iterable[Record]) -> dict[str, Any]:
    settings = header["settings"]
    tallies = {name: _AttackTally() for name in settings["attack"]}

    def tallied() -> Iterable[Record]:
        for record in records:
            tallies[record["attack"]].add(record)
            yield record

    rows = list(row_results(tallied()).values())
    summary = {
        "version": FORMAT_VERSION,
        "model": header["model"],
        "protocol": settings["protocol"],
        **_accuracies(rows, "clean_accuracy", "accuracy_under_attack"),
        "unlabelled": header["unlabelled"],
        "randomized": header["randomized"],
        "classes": {
            name: _accuracies([row for row in rows if row.label == number], "clean_recall", "recall_under_attack")
            for number, name in enumerate(settings["labels"])
        },
        "attacks": {
            name: tally.figures()
            | {"over": "rows still standing" if settings["suite"] and position else "all rows"}
            | {
                "seconds": header["seconds"].get(name, 0.0),
                "constraints": header["constraints"].get(name, []),
            }
            for position, (name, tally) in enumerate(tallies.items())
        },
    }
    if header["randomized"] and settings["protocol"] != "paper":
        summary |= rate("resubmission", [row.resubmission for row in rows])
    if defense := header.get("defense"):
        summary["defense"] = defense
        if settings["protocol"] != "paper":
            summary |= rate("right_or_flagged", [row.right_or_flagged for row in rows])
    return summary | {"warnings": list(warnings_for(summary, header))}
