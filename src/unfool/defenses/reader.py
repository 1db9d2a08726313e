"""guard's repair: a text as its writer most likely meant it."""

from collections.abc import Collection

from unfool.edits.origins import Origins
from unfool.text.caching import word_cache
from unfool.text.folding import fold
from unfool.text.mending import Mender
from unfool.text.spans import Input, Text, as_input, editable_field, premise_of
from unfool.text.spelling import Speller
from unfool.text.usage import usage
from unfool.text.verbatim import free_words, outside_verbatim
from unfool.text.vocabulary import is_stop_word, normal_form

STEPS = ("folding", "spelling", "restoring")


class Reader:
    def __init__(self, speller: Speller, without: Collection[str] = ()) -> None:
        self._speller, self._mender, self.origins = speller, Mender(speller), Origins(speller)
        self._folds, self._spells, self._restores = (step not in without for step in STEPS)
        self._remembered = word_cache(4096, longest=5000)(self._read)

    def __call__(self, item: Input) -> Input:
        return as_input(self._remembered(editable_field(item)), premise_of(item))

    def _read(self, written: str) -> str:
        if self._folds:
            written = outside_verbatim(self._mender.closed_up, fold(written, self._speller.is_own))
        text = Text.of(written)
        if usage().is_foreign([normal_form(word.text) for word in text.words]):
            return written
        if self._folds and (mended := outside_verbatim(self._mender.mended, written)) != written:
            text = Text.of(mended)
        edits = self.origins.restorations(text) if self._restores else {}
        for word, new in self._speller.repair(text).edits if self._spells else ():
            if not (is_stop_word(new) and usage().is_common(normal_form(word.text))):  # "git" is no slip for "it"
                edits[word] = new
        suspects = [index for index, word in enumerate(text.words) if word in edits] if edits else []
        return text.replace_all({text.words[at]: edits[text.words[at]] for at in free_words(text, suspects)}).string
