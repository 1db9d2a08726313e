"""An attack is a search, a source of edits and constraints."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from unfool.attacks.constraints import NO_REVERSAL, Constraint
from unfool.attacks.probe import Probe, Stop
from unfool.attacks.searches.greedy import greedy
from unfool.edits.source import Source
from unfool.models.scheduler import Steps
from unfool.text.spans import Text

QUERIES_PER_WORD = 50
Search = Callable[[Text, Probe, Source], Steps[None]]


@dataclass(frozen=True)
class Attack:
    source: Source | None = None
    """Replacements for a word; None if the search makes its own edits."""
    search: Search = greedy
    constraints: tuple[Constraint, ...] = (NO_REVERSAL,)
    budget: int | None = None
    """Queries for each example; by default 50 a word."""
    needs_scores: bool = True
    prepare: Callable[[], None] = field(default=lambda: None)
    """Work done once before the first example. It counts in the attack's time."""

    def under(self, constraints: Iterable[Constraint]) -> "Attack":
        """The same attack with further constraints."""
        return replace(self, constraints=tuple(dict.fromkeys([*self.constraints, *constraints])))

    def budget_for(self, text: Text) -> int:
        return self.budget or QUERIES_PER_WORD * max(1, len(text.words))

    def run(self, text: Text, probe: Probe) -> Steps[str]:
        """Search, and say why the search ended. A success is left in the probe."""
        try:
            yield from self.search(text, probe, self.source or (lambda text, word, rng: []))
            reason = "budget" if probe.ran_short else "exhausted" if probe.tried_any else "no_candidates"
        except Stop as stop:
            (reason,) = stop.args
        if probe.success:
            return "success"
        return "nothing_to_edit" if not probe.words and not probe.tried_any else str(reason)
