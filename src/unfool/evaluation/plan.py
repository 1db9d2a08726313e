"""From the names that a user gives to attacks that are ready to run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path

from unfool.attacks import constraints
from unfool.attacks.attack import Attack
from unfool.attacks.recipes import RECIPES, Kit, default_suite
from unfool.data.rows import Columns, Row, read_rows
from unfool.defenses.detector_folder import load_detector
from unfool.edits.synonyms import read_neighbours
from unfool.errors import UnfoolError, require_choice
from unfool.evaluation.settings import Settings
from unfool.models.helpers.language import causal_lm
from unfool.models.helpers.similarity import sentence_encoder
from unfool.models.victims.classifier import Classifier
from unfool.models.victims.function import import_object, names_python_object

Attacks = str | Sequence[str] | Mapping[str, Attack]
"""Names from the table or `file.py:name`, or the user's own attacks by name."""


class Plan:
    """Checks every name at once, and loads an attack's networks only when its turn comes."""

    def __init__(
        self, wanted: Attacks, victim: Classifier, rows: Sequence[Row], settings: Settings, columns: Columns
    ) -> None:
        self.is_suite = not wanted
        self._settings = settings
        self._recipes = _recipes(wanted or default_suite(victim, settings.strict))
        self.names = list(self._recipes)
        training = read_rows(settings.train_data, columns, labelled=False) if settings.train_data else rows
        self._detector = load_detector(settings.detector) if settings.detector else None
        shared = {field.name for field in fields(Kit)} & {field.name for field in fields(Settings)}
        self._kit = Kit(
            victim,
            [row.input for row in rows],
            [row.input for row in training],
            table=read_neighbours(Path(settings.synonyms)) if settings.synonyms else None,
            **{name: getattr(settings, name) for name in shared},
        )

    def build(self, name: str) -> Attack:
        attack = self._recipes[name](self._kit)
        if attack.needs_scores and not self._kit.victim.has_scores:
            raise UnfoolError(
                f"{name} follows the model's scores, but the model gives labels only. "
                "Return probabilities, or use --attack labelonly, unicode, scpn or gan."
            )
        added: list[constraints.Constraint] = []
        if self._settings.strict:
            added += constraints.strict(
                sentence_encoder(self._settings.sentence_encoder), causal_lm(self._settings.causal_lm)
            )
        if self._detector:
            added.append(constraints.max_anomaly(self._detector, self._detector.tuning.threshold))
        return attack.under(added)


def _recipes(wanted: Attacks) -> dict[str, Callable[[Kit], Attack]]:
    if isinstance(wanted, Mapping):
        return {name: _own(name, attack) for name, attack in wanted.items()}
    recipes = {}
    for name in [wanted] if isinstance(wanted, str) else wanted:
        if names_python_object(name):
            recipes[name.rpartition(":")[2]] = _own(name, import_object(name))
        else:
            require_choice("attack", name.lower(), RECIPES)
            recipes[name.lower()] = RECIPES[name.lower()]
    return recipes


def _own(name: str, attack: object) -> Callable[[Kit], Attack]:
    if not isinstance(attack, Attack):
        raise UnfoolError(f"{name} is not an Attack. Wrap a function that edits a word: unfool.Attack(function).")
    return lambda kit: attack
