"""The four randomizers of Wang et al., section IV-B. Each follows a spell check."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import NamedTuple

from unfool.edits.adverbs import insert_adverbs
from unfool.edits.fills import fill_at_random
from unfool.edits.synonyms import substitute_a_quarter, substitute_at_random
from unfool.edits.translation import back_translate
from unfool.errors import UnfoolError, require_choice
from unfool.models.engine.network import Network
from unfool.models.helpers import generation, language, similarity
from unfool.models.scheduler import Steps, run_in_order
from unfool.text.spans import Input, Text
from unfool.text.spelling import Speller

Edit = Callable[[Text, Random], Text | Steps[Text]]
_POOLED = 512


@dataclass(frozen=True)
class Helpers:
    """The networks that a defense may use, as Hub names or folders."""

    masked_lm: str = language.SMALL_MASKED_LM
    translator: str = generation.PARAPHRASER
    back_translator: str | None = None
    """By default the translator itself, which must then take instructions as T5 does."""
    sentence_encoder: str = similarity.SENTENCE_ENCODER

    def fills(self) -> language.MaskedLM:
        return language.MaskedLM(Network.load_fast(self.masked_lm, AUTO_CLASSES["masked_lm"]))


AUTO_CLASSES = {
    "masked_lm": "AutoModelForMaskedLM",
    "translator": "AutoModelForSeq2SeqLM",
    "back_translator": "AutoModelForSeq2SeqLM",
    "sentence_encoder": "AutoModel",
}


def _back_translation(helpers: Helpers) -> Edit:
    there = back = generation.Seq2Seq(Network.load_fast(helpers.translator, AUTO_CLASSES["translator"]))
    if helpers.back_translator:
        back = generation.Seq2Seq(Network.load_fast(helpers.back_translator, AUTO_CLASSES["back_translator"]))
    elif not there.takes_instructions:
        raise UnfoolError(f"{helpers.translator} translates one way only. Name the way back with --back-translator.")
    encoder = similarity.SentenceEncoder(Network.load(helpers.sentence_encoder, AUTO_CLASSES["sentence_encoder"]))
    return partial(back_translate, there=there, back=back, encoder=encoder.fast)


class Method(NamedTuple):
    build: Callable[[Helpers], Edit]
    helpers: tuple[str, ...] = ()
    for_suspects: Edit | None = None  # a stronger edit, too costly in accuracy to give to every text


METHODS = {
    "synonyms": Method(lambda helpers: substitute_at_random, for_suspects=substitute_a_quarter),
    "adverbs": Method(lambda helpers: insert_adverbs),
    "masked-lm": Method(lambda helpers: partial(fill_at_random, model=helpers.fills()), ("masked_lm",)),
    "back-translation": Method(_back_translation, ("translator", "back_translator", "sentence_encoder")),
}


class Randomizer:
    def __init__(self, method: str, speller: Speller, helpers: Helpers = Helpers(), suspects: bool = False) -> None:
        require_choice("method", method, METHODS)
        chosen, self._speller = METHODS[method], speller
        self._edit = chosen.for_suspects if suspects and chosen.for_suspects else chosen.build(helpers)

    def __call__(self, inputs: Sequence[Input], rng: Random) -> list[Input]:
        """Each input gets a draw of its own, even if it repeats another."""
        repaired = {item: self._speller.repaired(item) for item in dict.fromkeys(inputs)}
        return finished([self._edit(repaired[item], rng) for item in inputs])


def finished(edits: Sequence[Text | Steps[Text]]) -> list[Input]:
    """Run the edits that need a network together, and give all results in order."""
    pooled = run_in_order((edit for edit in edits if not isinstance(edit, Text)), _POOLED)
    return [(edit if isinstance(edit, Text) else next(pooled)).input for edit in edits]
