"""The ways in which an attacker can go about one attack on a defended model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from unfool.attacks.attack import Attack
from unfool.attacks.constraints import max_anomaly
from unfool.attacks.probe import Tactics
from unfool.attacks.searches.label_only import flip_then_restore
from unfool.models.victims.classifier import Classifier

EOT_DRAWS = 5
_CONFIDENT = Tactics(overshoot=4.6)  # odds of 99 to 1; texts near the boundary are the easy ones to undo


class Strategy(NamedTuple):
    attack: Attack
    opponent: Classifier  # what the search queries; its result is always judged on the victim
    tactics: Tactics = Tactics()


def _direct(attack: Attack, victim: Classifier) -> Strategy | None:
    return Strategy(attack, victim)


def _replay(attack: Attack, victim: Classifier) -> Strategy | None:
    return victim.defense and Strategy(attack, victim.defense.undefended, _CONFIDENT)


def _inner(attack: Attack, victim: Classifier) -> Strategy | None:
    inner = victim.defense.inner if victim.defense else None
    return Strategy(attack, inner, _CONFIDENT) if inner else None


def _detector_aware(attack: Attack, victim: Classifier) -> Strategy | None:
    if not (defense := victim.defense):
        return None
    unseen = attack.under([max_anomaly(defense.anomaly, defense.threshold)])
    return Strategy(unseen, defense.undefended, _CONFIDENT)


def _label_only(attack: Attack, victim: Classifier) -> Strategy | None:
    if attack.source is None or attack.search is flip_then_restore:
        return None
    return Strategy(replace(attack, search=flip_then_restore), victim, Tactics(labels_only=True))


def _eot(attack: Attack, victim: Classifier) -> Strategy | None:
    return Strategy(attack, victim, Tactics(draws=EOT_DRAWS)) if victim.randomized else None


# Direct leads, since the warnings compare the others with it. They follow from the cheapest.
STRATEGIES: dict[str, Callable[[Attack, Classifier], Strategy | None]] = {
    "direct": _direct,
    "replay": _replay,
    "inner": _inner,
    "detector-aware": _detector_aware,
    "label-only": _label_only,
    "eot": _eot,
}


def choose_strategies(attack: Attack, victim: Classifier, protocol: str, named: Sequence[str]) -> dict[str, Strategy]:
    """The named strategies that apply, or else all that can gain on a direct attack."""
    if protocol == "paper":
        return {"direct": Strategy(attack, victim, Tactics(trust_first_flip=True))}
    wanted = named or (STRATEGIES if victim.defense or victim.randomized else ["direct"])
    built = ((name, build(attack, victim)) for name, build in STRATEGIES.items() if name in wanted)
    return {name: strategy for name, strategy in built if strategy}
