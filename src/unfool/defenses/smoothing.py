"""SAFER's random substitutions, and its certificate (Ye et al. 2020)."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from math import prod
from random import Random

import numpy as np
from scipy.special import betaincinv

from unfool.edits.synonyms import NeighbourTable, readable_synonyms
from unfool.text.lexicon import lexicon
from unfool.text.spans import Text, find_words
from unfool.text.vocabulary import match_case, normal_form

_LARGEST_SET = 12
_CERTIFYING_DRAWS, _RISK = 64, 0.01


@cache
def _mutual_synonyms() -> NeighbourTable:
    words = dict.fromkeys(key.partition(" ")[0] for key in lexicon().plain)
    listed = {word: [new for found in readable_synonyms(word).values() for new in found] for word in words}
    return {word: [new for new in found if word in listed.get(new, ())] for word, found in listed.items()}


class Smoothing:
    """An attacker may swap any words for their synonyms. A draw swaps each word for one of its perturbation set."""

    def __init__(self, table: NeighbourTable | None = None, largest_set: int = _LARGEST_SET) -> None:
        self.synonyms: dict[str, dict[str, None]] = defaultdict(dict)
        for word, found in (_mutual_synonyms() if table is None else table).items():
            for new in map(normal_form, found):
                # The proof needs a swap to leave the words' number and letter case as they were.
                if all(len(one) > 1 and [span.text for span in find_words(one)] == [one] for one in (word, new)):
                    self.synonyms[word][new] = self.synonyms[new][word] = None
        self._largest, self.perturbations = largest_set, cache(self._nearest)

    def _nearest(self, word: str) -> list[str]:
        """All words that a chain of synonyms reaches, or the nearest of them if there are too many."""
        reached = [word]
        for known in reached:
            if len(reached) < self._largest:
                reached += [new for new in self.synonyms.get(known, ()) if new not in reached]
        return sorted(reached[: self._largest])

    def draw(self, text: Text, rng: Random) -> Text:
        words = (word for word in text.words if normal_form(word.text) in self.synonyms)
        return text.replace_all(
            {w: match_case(rng.choice(self.perturbations(normal_form(w.text))), w.text) for w in words}
        )

    def overlap(self, text: Text) -> float:
        """The least share of the text's draws that it has in common with any of its swapped forms."""

        def shared(word: str, other: str) -> float:
            mine, theirs = self.perturbations(word), self.perturbations(other)
            return len({*mine} & {*theirs}) / max(len(mine), len(theirs))

        words = (normal_form(word.text) for word in text.words)
        return prod(min((shared(word, other) for other in self.synonyms.get(word, ())), default=1) for word in words)

    def certifies(self, text: Text, right_draws: Callable[[int], np.ndarray], count: int = _CERTIFYING_DRAWS) -> bool:
        """Whether, with 99% confidence, most draws of every swapped form of the text get the right class."""
        needed = 1.5 - self.overlap(text)
        if needed >= _RISK ** (1 / count):  # not even if every draw were right
            return False
        right = int(right_draws(count).sum())
        return right > 0 and bool(betaincinv(right, count - right + 1, _RISK) > needed)
