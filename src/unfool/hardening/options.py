"""Every choice that shapes a hardened model."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from unfool.attacks.recipes import RECIPES
from unfool.defenses.detector import DEFAULT_FALSE_ALARMS, rows_to_calibrate
from unfool.defenses.detector_folder import GENERAL
from unfool.defenses.parts import Design
from unfool.defenses.randomizers import METHODS, Helpers
from unfool.defenses.recipes import DEFENSES
from unfool.errors import UnfoolError, require_choice

T = TypeVar("T")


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

    def __post_init__(self) -> None:
        require_choice("defense", self.defense, DEFENSES)
        require_choice("method", self.method, METHODS)
        for name in self.attack:
            require_choice("attack", name, RECIPES)
        rows_to_calibrate(self.false_alarms)
        if self.votes < 1 or self.epochs < 0 or (self.attack_rows is not None and self.attack_rows < 1):
            raise UnfoolError("--votes and --attack-rows must be 1 or more, and --epochs 0 or more.")
        if self.defense == "advtrain" and not self.epochs:
            raise UnfoolError("advtrain does nothing but train. Raise --epochs.")
        if self.method != Design.method and not DEFENSES[self.defense].randomizes:
            raise UnfoolError(f"{self.defense} takes no --method. Drop it, or use --defense universal or randomize.")
        if (self.synonyms or self.votes != Design.votes) and self.defense != "safer":
            raise UnfoolError("--synonyms and --votes belong to --defense safer. Drop them, or choose that defense.")

    def part(self, kind: type[T]) -> T:
        values: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(kind)}  # type: ignore[arg-type]
        return kind(**values)
