"""The tables and sentences that the terminal and the page share."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import regex

from unfool.text.spans import Span, Text
from unfool.text.unicode import reveal

Figures = dict[str, Any]
_CONTEXT = 120  # characters shown on each side of an edit in a long text


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]


def percent(figures: Figures, name: str) -> str:
    """A rate with its 95% interval."""
    if figures.get(name) is None:
        return "n/a"
    low, high = figures[f"{name}_interval"]
    return f"{figures[name]:.1%} ({100 * low:.0f}-{100 * high:.0f})"


def _number(value: float | None, digits: int = 0) -> str:
    return "n/a" if value is None else f"{value:,.{digits}f}"


def verdict(summary: Figures) -> str:
    protocol = "by the paper's protocol" if summary["protocol"] == "paper" else "in the worst case"
    return (
        f"Accuracy on {summary['examples']:,} rows is {percent(summary, 'clean_accuracy')} on clean text, "
        f"and {percent(summary, 'accuracy_under_attack')} under attack {protocol}."
    )


def defense_notes(summary: Figures) -> Iterator[str]:
    if "resubmission" in summary:
        yield f"Lost if the same text may be sent 10 times: {percent(summary, 'resubmission')}."
    if "right_or_flagged" in summary:
        yield f"Right or flagged under attack: {percent(summary, 'right_or_flagged')}."
    if defense := summary.get("defense"):
        ratio = defense["seconds_per_text"] / defense["undefended_seconds_per_text"]
        if "certified_accuracy" in defense:
            yield f"Certified against swaps from the defense's own synonyms: {percent(defense, 'certified_accuracy')}."
        yield f"Clean texts flagged: {percent(defense, 'clean_flagged')}."
        yield (
            f"Cost per text: {1000 * defense['seconds_per_text']:.0f} ms, {ratio:.1f} times the undefended model's. "
            f"Forward passes: {defense['forward_passes']:g}."
        )


def detection_table(scores: Figures) -> Table:
    rows = [
        [name.replace("_", " ").capitalize(), percent(scores, name)]
        for name in ("accuracy", "precision", "recall", "false_alarms")
    ]
    plain = {"F1": "f1", "AUROC": "auroc"} | {f"Recall at {n}% false alarms": f"recall_at_{n}_percent" for n in (1, 5)}
    rows += [[title, f"{scores[name]:.1%}"] for title, name in plain.items()]
    return Table(f"{scores['examples']:,} texts, {scores['attacked']:,} of them attacked", ["", "Detector"], rows)


def tables(summary: Figures) -> list[Table]:
    attacks = summary["attacks"]
    by_attack = [
        [
            name,
            f"{'all' if attack['over'] == 'all rows' else 'standing'} {attack['rows']:,}",
            percent(attack, "accuracy_under_attack"),
            percent(attack, "success_rate"),
            _number(attack["mean_queries"]),
            _number(attack["seconds"], 1),
        ]
        for name, attack in attacks.items()
    ]
    by_class = [
        [name, f"{one['examples']:,}", percent(one, "clean_recall"), percent(one, "recall_under_attack")]
        for name, one in summary["classes"].items()
    ]
    by_strategy = [
        [name, strategy, f"{one['rows']:,}", f"{one['broken']:,}", percent(one, "accuracy")]
        for name, attack in attacks.items()
        for strategy, one in attack["strategies"].items()
    ]
    measures = list(dict.fromkeys(name for attack in attacks.values() for name in attack["measures"]))
    sizes = [
        [name, *(_number(attack["measures"].get(m), 0 if "perplexity" in m else 2) for m in measures)]
        for name, attack in attacks.items()
        if attack["measures"]
    ]
    found = [
        Table("Attacks", ["Attack", "Rows", "Accuracy", "Success", "Queries", "Seconds"], by_attack),
        Table("Classes", ["Class", "Rows", "Clean recall", "Recall under attack"], by_class),
        Table("Strategies", ["Attack", "Strategy", "Rows tried", "Broken", "Accuracy on those"], by_strategy),
        Table("Size of the edits", ["Attack", *(m.replace("_", " ").capitalize() for m in measures)], sizes),
    ]
    return [table for table in found if table.rows]


def marked(record: Figures) -> Iterator[tuple[str, str]]:
    """An adversarial text as (kind, text) pieces, where kind is kept, old or new. Nothing stays invisible."""
    original = record["original"]
    edits = tuple((Span(start, end, original[start:end]), new) for start, end, new in record["edits"])
    for old, new in Text(original, None, (), edits).pieces():
        if new is None:
            yield (
                "kept",
                reveal(old if len(old) < 3 * _CONTEXT else f"{old[:_CONTEXT]} […] {old[-_CONTEXT:]}"),
            )
        else:
            yield from _differences(old, new) if " " in old else [("old", reveal(old)), ("new", reveal(new))]


def _differences(old: str, new: str) -> Iterator[tuple[str, str]]:
    """A rewritten sentence, word by word."""
    before, after = (regex.findall(r"\s*\S+\s*", side) for side in (old, new))
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        yield "kept" if kind == "equal" else "old", reveal("".join(before[start:end]))
        if kind != "equal":
            yield "new", reveal("".join(after[new_start:new_end]))


def examples(records: Iterator[Figures], each: int) -> list[Figures]:
    """The first successes of each attack."""
    found: dict[str, list[Figures]] = {}
    for record in records:
        if record["outcome"] == "broken" and len(kept := found.setdefault(record["attack"], [])) < each:
            kept.append(record)
    return [record for kept in found.values() for record in kept]
