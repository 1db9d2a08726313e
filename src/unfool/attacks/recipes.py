"""The table of attacks. docs/attacks.md says where each departs from its paper."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from unfool.attacks.attack import Attack
from unfool.attacks.constraints import (
    NO_REVERSAL,
    Constraint,
    Rule,
    max_distance,
    max_share_changed,
    max_words_added,
    min_similarity,
)
from unfool.attacks.estimates import Estimators
from unfool.attacks.searches import additions, characters, rewrites
from unfool.attacks.searches import swift as swift_search
from unfool.attacks.searches.genetic import genetic
from unfool.attacks.searches.greedy import (
    greedy,
    greedy_by_unknown,
    weighted_saliency,
    whole_text_then_greedy,
)
from unfool.attacks.searches.label_only import flip_then_restore
from unfool.edits import fills, typos
from unfool.edits.disguises import disguises
from unfool.edits.latent import LatentSpace
from unfool.edits.source import combined
from unfool.edits.synonyms import NeighbourTable, nearest_words, synonyms
from unfool.models.helpers import generation, language, similarity
from unfool.models.victims.classifier import Classifier
from unfool.text.spans import Input, editable_field


@dataclass(frozen=True)
class Kit:
    """What a recipe may draw on."""

    victim: Classifier
    inputs: Sequence[Input]
    """The texts under attack."""
    training_inputs: Sequence[Input]
    seed: int = 0
    budget: int | None = None
    table: NeighbourTable | None = None
    swift_edits: str = "both"
    sentence_encoder: str = similarity.SENTENCE_ENCODER
    masked_lm: str = language.MASKED_LM
    causal_lm: str = language.SMALL_CAUSAL_LM
    paraphraser: str = generation.PARAPHRASER
    autoencoder: str = generation.AUTOENCODER

    def similar(self, cosine: float) -> tuple[Constraint, ...]:
        return NO_REVERSAL, min_similarity(similarity.sentence_encoder(self.sentence_encoder), cosine)


def deepwordbug(kit: Kit) -> Attack:
    """Gao et al. 2018."""
    return Attack(typos.random_typos, greedy_by_unknown, (NO_REVERSAL, max_distance(30)))


def textbugger(kit: Kit) -> Attack:
    """Li et al. 2019."""
    return Attack(combined(typos.bugs, nearest_words(kit.table, 5)), greedy, kit.similar(0.7))


def textfooler(kit: Kit) -> Attack:
    """Jin et al. 2020, with WordNet's synonyms as in Wang et al."""
    return Attack(synonyms(kit.table, 50, same_part=True, loose=True), greedy, kit.similar(0.7))


def bertattack(kit: Kit) -> Attack:
    """Li et al. 2020."""
    source = fills.unmasked_fills(language.masked_lm(kit.masked_lm), 48)
    return Attack(source, greedy_by_unknown, (max_share_changed(0.4), *kit.similar(0.2)))


def alzantot(kit: Kit) -> Attack:
    """Alzantot et al. 2018."""
    source = fills.most_fluent(nearest_words(kit.table, 8), language.causal_lm(kit.causal_lm, fast=True), 4)
    return Attack(source, genetic, (NO_REVERSAL, max_share_changed(0.2)), budget=2000)


def scpn(kit: Kit) -> Attack:
    """Iyyer et al. 2018."""
    search = partial(rewrites.try_each_shape, model=generation.seq2seq(kit.paraphraser))
    return Attack(None, search, kit.similar(0.4), needs_scores=False)


def gan(kit: Kit) -> Attack:
    """Zhao et al. 2018."""
    space = LatentSpace(generation.seq2seq(kit.autoencoder))
    fit = partial(space.fit, list(map(editable_field, kit.training_inputs)), kit.seed)
    return Attack(
        None, partial(rewrites.growing_radius, space=space), kit.similar(0.4), needs_scores=False, prepare=fit
    )


def pwws(kit: Kit) -> Attack:
    """Ren et al. 2019."""
    return Attack(synonyms(kit.table, loose=True), weighted_saliency)


def bae(kit: Kit) -> Attack:
    """Garg and Ramakrishnan 2020."""
    source = fills.masked_fills(language.masked_lm(kit.masked_lm), 50, same_part=True)
    return Attack(source, greedy, kit.similar(0.85))


def charmer(kit: Kit) -> Attack:
    """Abad Rocamora et al. 2024."""
    constraints = (NO_REVERSAL, max_distance(characters.MAX_EDITS))
    return Attack(typos.every_typo, characters.best_positions, constraints, budget=10_000)


def unicode(kit: Kit) -> Attack:
    """Boucher et al. 2022; Hackett et al. 2025."""
    by_construction = Rule("a person reads the same words", lambda text: True)
    return Attack(disguises, whole_text_then_greedy, (by_construction,), needs_scores=False)


def padding(kit: Kit) -> Attack:
    """Lowd and Meek 2005."""
    return Attack(None, additions.greedy_additions, (NO_REVERSAL, max_words_added(additions.MAX_WORDS)))


def labelonly(kit: Kit) -> Attack:
    """After Maheshwary et al. 2021."""
    source = combined(synonyms(kit.table, 20, loose=True), *[typos.random_typos] * 3)
    return Attack(source, flip_then_restore, (NO_REVERSAL, max_share_changed(0.3)), needs_scores=False)


def swift(kit: Kit) -> Attack:
    """Ours."""
    sources = {"typos": typos.every_typo, "synonyms": synonyms(kit.table, loose=True)}
    source = combined(*(source for kind, source in sources.items() if kit.swift_edits in (kind, "both")))
    estimators = Estimators(kit.victim, kit.inputs, kit.seed, kit.budget)
    search = partial(swift_search.swift, estimators=estimators, persist=bool(kit.budget or kit.victim.defense))
    return Attack(source, search, (NO_REVERSAL, max_share_changed(0.3)), prepare=estimators.warm_up)


RECIPES: dict[str, Callable[[Kit], Attack]] = {
    recipe.__name__: recipe
    for recipe in (
        deepwordbug, textbugger, textfooler, bertattack, alzantot, scpn, gan,
        pwws, bae, charmer, unicode, padding, labelonly, swift,
    )
}  # fmt: skip


def default_suite(victim: Classifier, strict: bool) -> tuple[str, ...]:
    """Cheapest first. Each attack meets only the rows that the earlier ones left standing."""
    if not victim.has_scores:
        return ("labelonly",) if strict else ("unicode", "labelonly")
    return ("textfooler",) if strict else ("unicode", "swift", "textfooler", "bae")
