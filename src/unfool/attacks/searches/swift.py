"""Our own search: try only the edits that an estimate favours, then revise them near the boundary."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from unfool.attacks.estimates import Directions, Estimators, Guesses, first_gradient, gains_by_gradient
from unfool.attacks.probe import Probe
from unfool.edits.source import Source, replacements
from unfool.models.scheduler import Steps
from unfool.text.spans import Span, Text

_REPLACEMENTS = 2  # that a step tries for each word
_LONG, _CHOICES_WHEN_LONG = 40, 200  # from so many words up, each gets one try, chosen among so many
_MOST_EXTRA = 8
_STARTS = 5
_REVISED_WORDS = 40
_REPEAT_PENALTY = 0.3  # spreads the moves over several words


class Pace(NamedTuple):
    words: int  # that a step tries
    words_per_extra: int  # a step on a long text tries, and may keep, one more edit for every so many words
    moves: int  # that a revision tries
    patience: int  # how many revisions in a row may fail
    sure_starts: int  # later ones need the margin to have come `_NEAR`


# Gradients guess so much better than word statistics that fewer tries do as well.
_GUIDED, _BLIND = Pace(1, 25, 4, 2, 2), Pace(2, 15, 5, 3, _STARTS)
_NEAR = 0.25  # of the original margin


def swift(text: Text, probe: Probe, source: Source, estimators: Estimators, persist: bool) -> Steps[None]:
    """To `persist` is to make every start, however far from the boundary the earlier ones ended."""
    estimates = estimators.against(probe.victim)
    probe.charge(estimates.queries_per_row)
    if probe.words and _has_room(text, probe.words[0], probe):
        usual = estimates.usual(probe) if isinstance(estimates, Directions) and probe.queries_left > 2 else None
        guesses = estimates.estimate(probe) if usual is None else (yield from first_gradient(text, probe, usual))
        search, lowest = _Search(probe, source, guesses, usual), probe.margin(text)
        for start in range(_STARTS):  # no edit is tried twice, so each start takes another way
            if persist or start < search.pace.sure_starts or lowest < _NEAR * probe.margin(text):
                reached = yield from search.revise((yield from search.advance(text)))
                lowest = min(lowest, probe.margin(reached))


def _has_room(text: Text, word: Span, probe: Probe) -> bool:
    """Whether the constraints allow an edit of this word at all."""
    return probe.allows(text.replace(word, word.text + "x"))


class _Search:
    def __init__(self, probe: Probe, source: Source, guesses: Guesses, usual: np.ndarray | None) -> None:
        self._probe, self._source, self._usual = probe, source, usual
        self._choices: dict[Span, list[str]] = {}  # gathered on demand: a long text has too many to keep
        self.pace = _BLIND if self._usual is None else _GUIDED
        self._importance, self._gains = guesses
        self._extra = min(_MOST_EXTRA, len(probe.words) // self.pace.words_per_extra)
        self._long = len(probe.words) >= _LONG
        self._tried: set[tuple[Span, str]] = set()

    def advance(self, text: Text) -> Steps[Text]:
        """Edit the words in order of importance, for as long as there is room."""
        probe = self._probe
        waiting = sorted(probe.words, key=self._importance.__getitem__, reverse=True)
        while waiting and _has_room(text, waiting[0], probe):
            if not (words := (yield from self._with_choices(text, waiting, self.pace.words + self._extra))):
                break
            tries = 1 if self._long else _REPLACEMENTS
            options = {o: word for word in words for _, o in islice(self._favourites(text, word), tries)}
            better, text = yield from self._step(text, options, 1 + self._extra)
            waiting = [w for w in waiting if text.at(w) == w.text and (w not in words or w in better)]
        return text

    def revise(self, text: Text) -> Steps[Text]:
        """Swap edits for better ones. Gradients say more here, where the victim is no longer sure."""
        stalls = 0
        while stalls < self.pace.patience:
            if not stalls:
                ranked = sorted(self._probe.words, key=self._importance.__getitem__, reverse=True)
                words = yield from self._with_choices(text, ranked, _REVISED_WORDS)
                if not words:
                    break
                if self._usual is not None:
                    self._gains = yield from gains_by_gradient(text, self._probe, self._usual)
                moves = self._moves(text, words)
            options = dict(islice(moves, self.pace.moves))
            if not options:
                break
            before = self._probe.margin(text)
            _, text = yield from self._step(text, options, 3)
            stalls = 0 if self._probe.margin(text) < before else stalls + 1
        return text

    def _moves(self, text: Text, words: list[Span]) -> Iterator[tuple[Text, Span]]:
        """Edits of any word, best first. Where there is no room, one takes the place of the least useful edit."""
        losses = {span: -float(self._gains(span, [span.text])[0]) for span, _ in text.edits}
        cheapest = min(losses, key=losses.__getitem__, default=None)
        found = []
        for word in words:
            base, cost = text, 0.0
            if cheapest and not _has_room(text, word, self._probe):
                base, cost = text.restore(cheapest), losses[cheapest]
            for rank, (gain, option) in enumerate(islice(self._favourites(base, word), 5 * self.pace.moves)):
                found.append((min(gain - cost, (gain - cost) / (1 + _REPEAT_PENALTY * rank)), option, word))
        return ((option, word) for _, option, word in sorted(found, key=lambda move: -move[0]))

    def _with_choices(self, text: Text, words: list[Span], count: int) -> Steps[list[Span]]:
        """The first `count` of the words that have any replacements."""
        found: list[Span] = []
        for word in words:
            if word not in self._choices:
                offered = yield from replacements(self._source, text.unedited, word, self._probe.rng)
                kept = min(len(offered), _CHOICES_WHEN_LONG) if self._long else len(offered)
                self._choices[word] = self._probe.rng.sample(offered, kept)  # ties fall at random
            if self._choices[word]:
                found.append(word)
            if len(found) == count:
                break
        return found

    def _favourites(self, text: Text, word: Span) -> Iterator[tuple[float, Text]]:
        """The untried edits of a word that the constraints allow, with their gains, best first."""
        choices = self._choices[word]
        gains = self._gains(word, choices)
        for index in np.argsort(-gains, kind="stable"):
            if (word, choices[index]) not in self._tried and self._probe.allows(
                option := text.replace(word, choices[index])
            ):
                yield gains[index], option

    def _step(self, text: Text, options: dict[Text, Span], most: int) -> Steps[tuple[set[Span], Text]]:
        """Try the options. Returns the words whose edits helped, and the best text: one edit, or `most` joined."""
        probe = self._probe
        ranked = yield from probe.attempt(list(options), base=text)
        better = [option for option in ranked if probe.margin(option) < probe.margin(text)]
        self._tried.update((word, option.at(word)) for option, word in options.items() if option not in better[1:])
        if not better:
            return set(), text
        best_edits = {options[option]: option.at(options[option]) for option in reversed(better)}
        helped = list(dict.fromkeys(options[option] for option in better))
        joined = better[0]
        for word in helped[1:most]:
            if probe.allows(further := joined.replace(word, best_edits[word])):
                joined = further
        return set(helped), min([better[0], *(yield from probe.attempt([joined]))], key=probe.margin)
