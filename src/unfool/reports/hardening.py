"""What `harden` says of the model that it built."""

from collections.abc import Iterator

from unfool.reports.wording import Figures, Table, percent

_TOO_GOOD, _ENOUGH_ROWS = 0.97, 30


def before_and_after(history: Figures) -> Table:
    sides = before, _ = list(history["validation"].values())
    rows = [["Clean accuracy", *(percent(side, "accuracy") for side in sides)]]
    rows += [
        [f"Recall of {name}", *(percent(s["classes"][name], "recall") for s in sides)] for name in before["classes"]
    ]
    if "attack" in before:
        title = f"Under {before['attack']}, {before['attacked']} rows"
        rows.append([title, *(percent(side, "accuracy_under_attack") for side in sides)])
    rows.append(["Milliseconds a text", *(f"{1000 * side['seconds_per_text']:.1f}" for side in sides)])
    kind = "validation" if history["held_out"] else "training"
    return Table(f"On {before['examples']:,} {kind} rows, with 95% intervals", ["", "Before", "After"], rows)


def hardening_notes(history: Figures) -> Iterator[str]:
    before = history["validation"]["before"]
    if "attack" in before:
        yield f"The attack is a quick check of the worst case, with {before['budget']} queries a row and strategy."
    if not history["held_out"]:
        yield "There were too few rows to set any aside, so these figures are too high. Give --validation rows."
    elif before["examples"] >= _ENOUGH_ROWS and before["accuracy"] >= _TOO_GOOD:
        yield (
            f"The original model seems to have been trained on these rows: it gets {before['accuracy']:.1%} right. "
            "If so, all figures are too high; give --validation rows that it has never seen."
        )
    if not history["calibrated"]:
        yield "There were too few validation rows to calibrate the detector, so it keeps its threshold."
    if history["defense"] == "guard":
        accuracy, recall = 100 * history["allowance"], 100 * history["recall_allowance"]
        yield f"Allowed falls, in points: {accuracy:g} in clean accuracy and {recall:g} in the recall of any class."
        if 0 < history["fine_tuning_kept"] < 1:
            yield f"To stay within them, it keeps {history['fine_tuning_kept']:.0%} of its training."
        elif not history["fine_tuning_kept"]:
            yield "The classifier's weights are the original's."
        if dropped := [part for part in history["left_out"] if part not in history["without"]]:
            yield (
                f"To stay within them, it leaves out {' and '.join(dropped)}, which makes it weaker. On few rows "
                "a fall can be chance: give more --validation rows, or raise --allowance and --recall-allowance."
            )
