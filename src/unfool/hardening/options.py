"""Every choice that shapes a hardened model."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

from unfool.attacks.recipes import RECIPES
from unfool.defenses.detector import DEFAULT_FALSE_ALARMS, rows_to_calibrate
from unfool.defenses.detector_folder import GENERAL
from unfool.defenses.guard import PARTS
from unfool.defenses.parts import Design
from unfool.defenses.randomizers import METHODS, Helpers
from unfool.defenses.recipes import DEFENSES
from unfool.errors import UnfoolError, require_choice

T = TypeVar("T")
_BELONGS_TO = {"synonyms": ["safer"], "votes": ["guard", "safer"]}
_BELONGS_TO |= {name: ["guard"] for name in ("allowance", "recall_allowance", "allow", "without")}


@dataclass(frozen=True)
class Hardening(Design, Helpers):
    """Each field is the `unfool harden` option of the same name."""

    attack: Sequence[str] = ("deepwordbug", "textfooler")
    attack_rows: int | None = None
    detector: str = GENERAL
    false_alarms: float = DEFAULT_FALSE_ALARMS
    synonyms: str | None = None
    epochs: int = 1
    seed: int = 0
    allowance: float = 0.01
    recall_allowance: float = 0.02
    allow: str | None = None
    without: Sequence[str] = ()
    check_rows: int | None = None

    def __post_init__(self) -> None:
        require_choice("defense", self.defense, DEFENSES)
        require_choice("method", self.method, METHODS)
        for name in self.attack:
            require_choice("attack", name, RECIPES)
        rows_to_calibrate(self.false_alarms)
        if (
            self.votes < 1
            or min(self.epochs, self.check_rows or 0) < 0
            or (self.attack_rows is not None and self.attack_rows < 1)
        ):
            raise UnfoolError("--votes and --attack-rows must be 1 or more, and --epochs and --check-rows 0 or more.")
        if self.defense == "advtrain" and not self.epochs:
            raise UnfoolError("advtrain does nothing but train. Raise --epochs.")
        if self.method != Design.method and not DEFENSES[self.defense].randomizes:
            raise UnfoolError(f"{self.defense} takes no --method. Drop it, or use --defense universal or randomize.")
        for name, defenses in _BELONGS_TO.items():
            if getattr(self, name) != getattr(Hardening, name) and self.defense not in defenses:
                option = name.replace("_", "-")
                raise UnfoolError(f"--{option} belongs to --defense {' and '.join(defenses)}. Drop it, or choose that.")
        for name in self.without:
            require_choice("part of guard", name, PARTS)
        if not (0 <= self.allowance < 1 and 0 <= self.recall_allowance < 1):
            raise UnfoolError("--allowance and --recall-allowance are shares below 1, such as 0.01 for one point.")

    @property
    def training(self) -> "Hardening":
        """Without the choices that leave the training as it is, so that a rerun with others can take it up."""
        return replace(self, allowance=0, recall_allowance=0, check_rows=0) if self.defense == "guard" else self

    def part(self, kind: type[T]) -> T:
        values: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(kind)}  # type: ignore[arg-type]
        return kind(**values)
