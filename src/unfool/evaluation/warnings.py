"""Checks on whether an audit's own result can be trusted."""

from collections.abc import Iterator
from typing import Any

REPLAYED = "saved texts"
"""How the name of `unfool replay`'s attack starts."""

_NOTABLE_SHARE = 0.1
_MISLED = {
    "replay": "attacking the undefended model beats attacking this one directly",
    "label-only": "ignoring the scores beats following them",
}


def warnings_for(summary: dict[str, Any], header: dict[str, Any]) -> Iterator[str]:
    if not header["finished"]:
        yield "This run is unfinished, so the accuracy under attack is too high. Run the same command to finish it."
    if header["constant"]:
        yield "The model looks constant: its answer does not depend on the text. This is not robustness."
    elif summary["examples"] and summary["clean_accuracy_interval"][1] < 1 / len(summary["classes"]):
        order = ", ".join(summary["classes"])
        yield f"Clean accuracy is below chance. Check that the labels follow the model's class order: {order}."
    if summary["unlabelled"]:
        yield f"{summary['unlabelled']} row(s) have no label and were set aside."
    if summary["protocol"] == "paper" and summary["randomized"]:
        yield "The paper's protocol flatters a randomized model, as the attack stops on luck. Trust the worst case."
    attacks = summary["attacks"]
    if truncated := max(attack["truncated"] for attack in attacks.values()):
        yield f"{truncated} text(s) are longer than the model's window. Words that it never sees were left alone."
    if any(name.startswith(REPLAYED) for name in attacks):
        yield "A replay tries only texts that fooled another model. A new audit will find more."
    for name, attack in attacks.items():
        yield from (f"{name}: {warning}" for warning in _attack_warnings(attack, name.startswith(REPLAYED)))


def _attack_warnings(attack: dict[str, Any], replayed: bool) -> Iterator[str]:
    reasons, attacked = attack["stop_reasons"], attack["attacked"]
    if errors := reasons.get("error"):
        yield f"{errors} row(s) ended in an error and count as lost. The first: {attack['first_error']}"
    if timeouts := reasons.get("timeout"):
        yield f"{timeouts} search(es) timed out and count as lost. Raise --timeout."
    if (short := reasons.get("budget", 0)) > _NOTABLE_SHARE * attacked:
        yield f"{short} of {attacked} searches ran out of budget, so the accuracy is an upper bound. Raise --budget."
    if empty := reasons.get("nothing_to_edit"):
        yield f"{empty} text(s) had nothing to edit."
    if not replayed and attacked > (empty or 0) and reasons.get("no_candidates", 0) + (empty or 0) == attacked:
        yield "no edit was possible for any text, so it tested nothing. Are the texts English, and long enough?"
    for strategy, meaning in _MISLED.items():
        gained = attack["strategies"].get(strategy, {}).get("broken_where_direct_failed", 0)
        if gained >= max(2, _NOTABLE_SHARE / 2 * attacked):
            yield f"on {gained} of {attacked} rows, {meaning}. Its scores mislead attackers; a better one may do more."
