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


def headline(summary: Figures, header: Figures) -> str:
    clean, left = summary["clean_accuracy"], summary["accuracy_under_attack"]
    if not header["finished"] or header["constant"] or not clean:
        return "This run gives no verdict."
    if any(attack["outcomes"].get("error", 0) > attack["rows"] / 10 for attack in summary["attacks"].values()):
        return "Many rows ended in errors, so this run gives no clear verdict."
    if not any(attack["outcomes"].get("broken") for attack in summary["attacks"].values()):
        return "These attacks did not fool the model."
    lost = 1 - left / clean
    extent = "easy to fool" if lost >= 0.5 else "often fooled" if lost >= 0.15 else "seldom fooled"
    return f"The model is {extent}: attacks undid {max(lost, 0.01):.0%} of its right answers."


def next_steps(summary: Figures, header: Figures) -> Iterator[str]:
    if not header["finished"]:
        yield "Finish the run, by giving the same command again."
    if not any(attack["outcomes"].get("broken") for attack in summary["attacks"].values()):
        yield "Try harder before you trust this: more rows, and `--attack swift --attack charmer --attack padding`."
    else:
        yield "Read twenty examples, and see whether a person would still give each its first label."
        if "defense" in summary:
            yield "Send flagged answers to a person, and limit how often one sender may try."
        elif list(summary["classes"]) == ["wrong", "right"]:
            yield "Train on noisier questions, and against distractors: `unfool train qa MODEL DATA --distractors 0.5`."
        else:
            yield "Harden the model, then audit it on these rows: `unfool harden MODEL TRAINING_DATA --out hardened`."
    yield "Keep this folder, and test each new model against it: `unfool replay NEW_MODEL FOLDER --fail-under 0.6`."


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


def shortened(text: str) -> str:
    return reveal(text if len(text) < 3 * _CONTEXT else f"{text[:_CONTEXT]} […] {text[-_CONTEXT:]}")


def marked(record: Figures) -> Iterator[tuple[str, str]]:
    """An adversarial text as (kind, text) pieces, where kind is kept, old or new. Nothing stays invisible."""
    original = record["original"]
    edits = tuple((Span(start, end, original[start:end]), new) for start, end, new in record["edits"])
    for old, new in Text(original, None, (), edits).pieces():
        if new is None:
            yield "kept", shortened(old)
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
