"""What `evaluate`, `logic` and `train` say."""

from collections.abc import Iterator, Sequence

from unfool.reports.wording import Figures, Table, percent

_MEASURES = {"accuracy": "Accuracy", "exact_match": "Exact match", "f1": "F1"}
_COUNTS = {
    "unlabelled": "had no label, and were set aside",
    "unusable": "had no label or no sentence to scramble, and were set aside",
    "answer_missing": "had an answer that is not in their context",
    "answer_too_long": "had an answer that fits in no window, and were set aside",
    "long_contexts": "had a context longer than the window, and were read in several",
    "truncated": "were longer than the window, and were cut",
    "distracted": "got a distracting sentence",
}


def count_notes(figures: Figures) -> Iterator[str]:
    return (f"{figures[name]:,} row(s) {what}." for name, what in _COUNTS.items() if figures.get(name))


def training_notes(score: Figures) -> Iterator[str]:
    yield f"Trained on {score['trained_on']:,} rows."
    yield from count_notes(score)
    if score.get("answer_missing"):
        yield "Rows whose answer is missing were set aside."
    if score["examples"]:
        found = ", ".join(f"{title} {percent(score, name)}" for name, title in _MEASURES.items() if name in score)
        yield f"On {score['examples']:,} validation rows: {found}."


def difference(gap: Figures) -> str:
    low, high = (100 * bound for bound in gap["interval"])
    return f"{100 * gap['mean']:+.1f} ({low:.1f} to {high:.1f})"


def evaluation_table(figures: Figures) -> Table:
    rows, measures = [], [name for name in _MEASURES if name in figures]
    for category, part in [("", figures), *figures["categories"].items()]:
        for name in measures:
            title = f"{category}, {_MEASURES[name]}" if category and measures[1:] else category or _MEASURES[name]
            rows.append([title, f"{part['examples']:,}", percent(part, name)])
            if "against" in part:
                gap = part["difference"][name]
                rows[-1] += percent(part["against"], name), difference(gap), "yes" if gap["beyond_noise"] else "no"
    more = ["Against", "Difference", "Beyond\nnoise"] if "against" in figures else []
    return Table(figures["data"], ["", "Rows", "Model", *more], rows)


def logic_table(results: Sequence[Figures]) -> Table:
    names = [name for name in ("broken", "broken_after_edits") if name in results[0]]
    rows = [[one["rule"], f"{one['applies']:,}", *(percent(one, name) for name in names)] for one in results]
    title = f"Of {results[0]['examples']:,} pairs. A is the premise, B the hypothesis, and C a shortened B"
    return Table(title, ["Rule", "Applies to", "Broken", "After edits"][: 2 + len(names)], rows)
