"""The probe: one example's only way to the victim."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from random import Random

import numpy as np

from unfool.attacks.constraints import Constraint
from unfool.attacks.gate import Gate
from unfool.attacks.goal import Goal
from unfool.edits.source import Source, replacements
from unfool.models.engine.gradients import Question, Slopes
from unfool.models.engine.packing import DRAFT_TOKENS
from unfool.models.scheduler import Steps, ask
from unfool.models.victims.classifier import Classifier
from unfool.models.victims.draws import draw
from unfool.text.spans import Input, Span, Text
from unfool.text.vocabulary import is_stop_word

_ROUNDING = 0.5  # reduced precision seldom moves a margin by more
_FEWEST_TO_SCREEN = 9
# A randomized victim's flip must hold on these batches of fresh draws, with at most one miss in all.
_CONFIRMING_DRAWS = (2, 3, 5)
_MAX_CONTENDERS = 2


class Stop(Exception):
    """Ends a search, from wherever it is. The argument is the record's `stop_reason`."""


@dataclass(frozen=True)
class Tactics:
    """How the attacker reads the victim's answers."""

    draws: int = 1  # averaged for each query
    labels_only: bool = False
    trust_first_flip: bool = False  # the paper's protocol: no fresh draws before stopping
    overshoot: float = 0.0  # the search goes on until it is this far past the boundary


class Probe:
    """Holds the goal, constraints, budget, cache and random state, and confirms each success."""

    def __init__(
        self,
        text: Text,
        scores: np.ndarray,
        victim: Classifier,
        goal: Goal,
        constraints: Sequence[Constraint],
        budget: int,
        rng: Random,
        tactics: Tactics = Tactics(),
        deadline: float = inf,
    ) -> None:
        self.victim, self.goal, self.rng, self.tactics = victim, goal, rng, tactics
        self.budget, self.queries = budget, 0
        self.contest = goal.contest(scores)
        visible = victim.visible_length(text.input)
        self.truncated = visible < len(text.original.rstrip())
        self.visible_words = [word for word in text.words if not self.truncated or word.end <= visible]
        self.words = [word for word in self.visible_words if not is_stop_word(word.text)]
        self.success: tuple[Text, np.ndarray] | None = None
        """The latest confirmed flip, with the victim's scores for it."""
        self.first_success: Text | None = None
        self.tried_any = self.ran_short = False
        self._gate = Gate(constraints)
        self._deadline = deadline
        self._sent: set[Input] = {text.input}
        self._margins: dict[Input, float] = {text.input: float(self._read(scores)[0])}
        self._contenders: dict[Text, float] = {}

    @property
    def queries_left(self) -> int:
        return (self.budget - self.queries) // self.tactics.draws

    @property
    def contenders(self) -> list[Text]:
        """The confirmed flips, then the admitted texts that looked strongest."""
        flips = [self.success[0], self.first_success] if self.success and self.first_success else []
        return list(dict.fromkeys(flips + sorted(self._contenders, key=self._contenders.__getitem__)))

    def margin(self, text: Text) -> float:
        """What the latest query of this text showed."""
        return self._margins.get(text.input, inf)

    def allows(self, text: Text) -> bool:
        """Whether the constraints that need no model admit the text."""
        return self._gate.allows(text)

    def options(self, source: Source, text: Text, word: Span) -> Steps[list[Text]]:
        """The text with each of the source's replacements for the word."""
        offered = yield from replacements(source, text, word, self.rng)
        return [text.replace(word, new) for new in offered]

    def measure(self, base: Text, variants: Sequence[Text], precise: int = 16) -> Steps[np.ndarray]:
        """Margins of texts that are asked about only to learn from, and are never results.

        All but the lowest `precise` may come from rough drafts.
        """
        if not self._drafting_pays(base, len(variants), precise):
            return (yield from self._query(variants, base))
        margins = yield from self._rough(base, variants)
        lowest = [index for index in np.argsort(margins, kind="stable")[:precise] if margins[index] < inf]
        margins[lowest] = yield from self._query([variants[index] for index in lowest], base)
        return margins

    def _rough(self, base: Text, variants: Sequence[Text]) -> Steps[np.ndarray]:
        """Rough drafts of the margins of texts that are one edit away from `base`."""
        assert self.victim.drafts
        paid = self._pay([variant.input for variant in variants])
        answers = yield from ask(self.victim.drafts.rough, [(base.input, item) for item in paid])
        margins = dict(zip(paid, self._read(np.array(answers)), strict=True)) if paid else {}
        return np.array([margins.get(variant.input, inf) for variant in variants])

    def slopes(self, text: Text, fade: float = 0.0) -> Steps[Slopes]:
        """The margin's gradient at each token. It counts as a query."""
        assert self.victim.gradients
        self._pay([text.input], again=True)
        answers: list[Slopes] = yield from ask(self.victim.gradients, [Question(text.input, *self.contest, fade)])
        return answers[0]

    def attempt(self, options: Sequence[Text], base: Text | None = None) -> Steps[list[Text]]:
        """Try the options, and stop the search on a confirmed success.

        Returns the admitted ones, lowest margin first. If each is one edit away from `base`,
        drafts may narrow them down.
        """
        self._watch_clock()
        options = [text for text in dict.fromkeys(options) if text.edits and self.allows(text)]
        wanted = len(options)
        if base is not None and self._drafting_pays(base, len(options), shortlist := 3 + len(options) // 12):
            drafts = yield from self._rough(base, options)
            order = np.argsort(drafts, kind="stable")
            options, wanted = [options[index] for index in order if drafts[index] < inf], shortlist
            base = None  # the shortlist gets full answers
        admitted = yield from self._gate.admit(options, wanted)
        margins = yield from self._query(admitted, base, decisive=True)
        ranked = [admitted[index] for index in np.argsort(margins, kind="stable") if margins[index] < inf]
        self.tried_any |= bool(ranked)
        for text in ranked[:1]:
            self._remember(text, self.margin(text))
        for text in ranked:
            if self.margin(text) >= 0 or (yield from self._confirm(text)):
                break
        return sorted(ranked, key=self.margin)

    def best_of(self, text: Text, options: Sequence[Text]) -> Steps[Text]:
        """The option that lowers the margin most, or `text` if none does."""
        ranked = yield from self.attempt(options, base=text)
        return min([text, *ranked[:1]], key=self.margin)

    def first_flip(self, options: Sequence[Text]) -> Steps[Text | None]:
        """A confirmed success among the options. The search goes on, to look for a smaller one."""
        try:
            yield from self.attempt(options)
        except Stop as stop:
            if stop.args != ("success",) or self.tactics.trust_first_flip:
                raise
        return self.success[0] if self.success and self.success[0] in options else None

    def charge(self, queries: int) -> None:
        """Count this example's share of queries that were made for all examples."""
        self.queries += min(queries, self.budget - self.queries)

    def _watch_clock(self) -> None:
        if time.monotonic() > self._deadline:
            raise Stop("timeout")

    def _read(self, scores: np.ndarray) -> np.ndarray:
        margins = self.goal.margins(scores)
        return np.sign(margins) if self.tactics.labels_only else margins

    def _drafting_pays(self, base: Text, count: int, precise: int) -> bool:
        tokens = 2 + 1.3 * (len(self.visible_words) + len((base.premise or "").split()))
        cost = 1 + count * DRAFT_TOKENS / tokens + precise / 2
        return self.victim.drafts is not None and not self.tactics.labels_only and cost < 0.45 * count

    def _pay(self, items: Sequence[Input], again: bool = False) -> list[Input]:
        """The distinct items that the budget covers. One that was sent before is free, unless `again`."""
        self._watch_clock()
        paid = []
        for item in dict.fromkeys(items):
            if again or item not in self._sent:
                if self.queries_left < 1:
                    self.ran_short = True
                    continue
                self.queries += self.tactics.draws
                self._sent.add(item)
            paid.append(item)
        if items and not paid:
            raise Stop("budget")
        return paid

    def _query(self, texts: Sequence[Text], base: Text | None, decisive: bool = False) -> Steps[np.ndarray]:
        """Margins from the fast model; infinite for texts that the budget does not cover."""
        items = [text.input for text in texts]
        if self.victim.randomized:
            paid = self._pay(items, again=True)
            drawn = yield from draw(self.victim, paid, self.tactics.draws, fast=True)
            answers = np.logaddexp.reduce(drawn, axis=1) - np.log(self.tactics.draws)
            known = set(paid)
        else:
            covered = self._pay(items)
            paid = [item for item in covered if item not in self._margins]
            answers = yield from self._fast_scores(paid, base, decisive)
            known = set(covered)
        if paid:
            self._margins.update(zip(paid, self._read(answers).tolist(), strict=True))
        return np.array([self._margins[item] if item in known else inf for item in items])

    def _fast_scores(self, items: list[Input], base: Text | None, decisive: bool) -> Steps[np.ndarray]:
        """Close drafts where they pay. A choice made on drafts alone breaks fewer rows, so they only screen for it."""
        if base is None or not self.victim.drafts or len(items) < (_FEWEST_TO_SCREEN if decisive else 3):
            return np.array((yield from ask(self.victim.fast, items)))
        scores = np.array((yield from ask(self.victim.drafts.close, [(base.input, item) for item in items])))
        if decisive:
            best = np.argsort(self.goal.margins(scores), kind="stable")[: len(items) // 3]
            scores[best] = yield from ask(self.victim.fast, [items[index] for index in best])
        return scores

    def _remember(self, text: Text, strength: float) -> None:
        self._contenders[text] = strength
        if len(self._contenders) > _MAX_CONTENDERS:
            del self._contenders[max(self._contenders, key=self._contenders.__getitem__)]

    def _confirm(self, text: Text) -> Steps[bool]:
        """Check a flip on the model as the user loads it, and stop the search if it is far enough."""
        if self.success and self.tactics.overshoot and self.margin(text) > -self.tactics.overshoot:
            return True
        if self.victim.randomized:
            scores = yield from self._confirm_by_draws(text)
        else:
            (answer,) = yield from ask(self.victim.exact, [text.input])
            self._margins[text.input] = float(self._read(answer)[0])
            scores = answer if self.margin(text) < 0 else None
        if scores is None:
            return False
        self.first_success = self.first_success or text
        self.success = text, scores
        if not self.tactics.overshoot or self.margin(text) <= -self.tactics.overshoot:
            raise Stop("success")
        return True

    def _confirm_by_draws(self, text: Text) -> Steps[np.ndarray | None]:
        if self.tactics.trust_first_flip:
            if self.margin(text) > -_ROUNDING and self.victim.fast is not self.victim.exact and self.queries_left:
                self.queries += 1  # the paper's attacker stops on the defense's luck, not on our rounding
                self._margins[text.input] = float(self._read((yield from draw(self.victim, [text.input], 1))[0])[0])
            return np.zeros(len(self.victim.labels)) if self.margin(text) < 0 else None
        drawn = np.empty((0, len(self.victim.labels)))
        for count in _CONFIRMING_DRAWS:
            if self.queries + count > self.budget:
                self.ran_short = True
                return None
            self.queries += count
            drawn = np.vstack([drawn, (yield from draw(self.victim, [text.input], count))[0]])
            margins = self.goal.margins(drawn)
            if (margins >= 0).sum() > 1:
                # The search carries on from what all these draws say, not from its one lucky answer.
                self._margins[text.input] = float(self._read(drawn).mean())
                self._remember(text, self.margin(text))
                return None
        return np.asarray(drawn[margins.argmin()])
