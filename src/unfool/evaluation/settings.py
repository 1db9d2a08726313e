"""Every choice that shapes an audit's result."""

from collections.abc import Sequence
from dataclasses import dataclass

from unfool.attacks.recipes import Kit
from unfool.attacks.strategies import STRATEGIES
from unfool.errors import UnfoolError, require_choice

PROTOCOLS = ("worst-case", "paper")


@dataclass(frozen=True)
class Settings:
    """Each field is the `unfool audit` option of the same name; docs/reference.md describes them."""

    limit: int | None = None
    budget: int | None = None
    seed: int = 0
    protocol: str = "worst-case"
    strategy: Sequence[str] = ()
    only_class: str | int | None = None
    target: str | int | None = None
    threshold: float | None = None
    threshold_class: str | int | None = None
    strict: bool = False
    detector: str | None = None
    synonyms: str | None = None
    swift_edits: str = Kit.swift_edits
    train_data: str | None = None
    timeout: float | None = None
    sentence_encoder: str = Kit.sentence_encoder
    masked_lm: str = Kit.masked_lm
    causal_lm: str = Kit.causal_lm
    paraphraser: str = Kit.paraphraser
    autoencoder: str = Kit.autoencoder

    def __post_init__(self) -> None:
        require_choice("protocol", self.protocol, PROTOCOLS)
        require_choice("kind of edits for swift", self.swift_edits, ("both", "typos", "synonyms"))
        for name in self.strategy:
            require_choice("strategy", name, [*STRATEGIES, "all"])
        if self.strategy and self.protocol == "paper":
            raise UnfoolError("The paper's protocol has one strategy. Drop --strategy or --protocol paper.")
        for name in ("limit", "budget", "timeout"):
            if (value := getattr(self, name)) is not None and value <= 0:
                raise UnfoolError(f"--{name} is {value}; it must be above 0.")
        if self.threshold is not None and not 0 < self.threshold < 1:
            raise UnfoolError(f"--threshold is {self.threshold}; it must be a probability between 0 and 1.")
        if self.threshold is None and self.threshold_class is not None:
            raise UnfoolError("--threshold-class has no effect alone. Add --threshold.")

    @property
    def strategies(self) -> Sequence[str]:
        return list(STRATEGIES) if "all" in self.strategy else self.strategy
