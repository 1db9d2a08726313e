"""Applying an attack's constraints to one example's candidates."""

from collections.abc import Sequence

from unfool.attacks.constraints import Constraint, ModelRule, Rule
from unfool.models.scheduler import Steps
from unfool.text.spans import Text


class Gate:
    def __init__(self, constraints: Sequence[Constraint]) -> None:
        self._rules = [rule.admits for rule in constraints if isinstance(rule, Rule)]
        self._checks = [rule.start() for rule in constraints if isinstance(rule, ModelRule)]
        self._passed: dict[str, bool] = {}

    def allows(self, text: Text) -> bool:
        """Whether the constraints that need no model admit the text."""
        return all(admits(text) for admits in self._rules)

    def admit(self, options: Sequence[Text], wanted: int) -> Steps[list[Text]]:
        """The first `wanted` options that pass the constraints that need a model. The rest cost nothing."""
        admitted: list[Text] = []
        start = 0
        while len(admitted) < wanted and start < len(options):
            batch = options[start : start + max(wanted, start)]
            start += len(batch)
            passing = [text for text in batch if text.string not in self._passed]
            self._passed.update((text.string, False) for text in passing)
            for check in self._checks:
                verdicts = (yield from check(passing)) if passing else []
                passing = [text for text, passed in zip(passing, verdicts, strict=True) if passed]
            self._passed.update((text.string, True) for text in passing)
            admitted += [text for text in batch if self._passed[text.string]]
        return admitted[:wanted]
