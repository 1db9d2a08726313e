import json
from random import Random

import numpy as np
import pytest
from conftest import save_tiny

from unfool import UnfoolError
from unfool.api.augmenting import augment
from unfool.defenses.randomizers import Helpers, Randomizer, finished
from unfool.edits.fills import fill_at_random
from unfool.edits.translation import back_translate
from unfool.text.grammar import with_articles_mended
from unfool.text.spans import Text
from unfool.text.spelling import general_speller


def drawn(method, item, count=30):
    return set(Randomizer(method, general_speller())([item] * count, Random(0)))


def test_the_spell_check_reads_the_context():
    texts = ["a cup of cofee and a pice of cake", "they pay a high pice for it"]
    assert [general_speller().repaired(text).string for text in texts] == [
        "a cup of coffee and a piece of cake",
        "they pay a high price for it",
    ]


@pytest.mark.parametrize("text", ["it is n't bad", "We met Zorblat and Adrin.", "Das ist eine sehr gute Idee von dir"])
def test_the_spell_check_leaves_these_alone(text):
    assert general_speller().repaired(text).string == text


def test_synonyms_spare_names_negations_and_the_premise():
    copies = drawn("synonyms", ("an enormous movie", "Not a tremendous movie, it seems, said Frank Baker."))
    assert len(copies) > 1
    assert all(p == "an enormous movie" and t.startswith("Not ") and t.endswith(" Frank Baker.") for p, t in copies)


def test_articles_agree():
    text = Text.of("An odd and a big and a fair one")
    edits = dict(zip([text.words[at] for at in (1, 4, 7)], ["unusual", "enormous", "useful"], strict=True))
    assert with_articles_mended(text, edits).string == "An unusual and an enormous and a useful one"


def test_adverbs_go_before_verbs_or_open_the_text():
    assert all(
        text.startswith("They ") and text.endswith("ly want tea.") for text in drawn("adverbs", "They want tea.")
    )
    assert all(text.endswith(", a dull film.") for text in drawn("adverbs", "A dull film."))


def test_a_masked_fill_prefers_a_related_word_and_never_an_opposite():
    def model(places):
        return [[[("good", -1), ("table", -2), ("film", -3)]] for _ in places]

    assert set(finished([fill_at_random(Text.of("a bad movie"), Random(n), model) for n in range(9)])) == {"a bad film"}


class Dictionary:
    """A one-way translator, as Marian models are."""

    takes_instructions = False

    def __init__(self, table):
        self.write = lambda orders: [table.get(text, "") for text, _ in orders]


def test_back_translation_keeps_only_the_clauses_that_come_home_intact():
    there = Dictionary({"The film is very long": "1", "but it is not dull at all": "2"})
    back = Dictionary({"1": "the movie is very long.", "2": "but it is dull after all"})
    text = Text.of("The film is very long, but it is not dull at all!")
    steps = back_translate(text, Random(0), there, back, lambda texts: np.ones((len(texts), 1)))
    assert finished([steps]) == ["The movie is very long, but it is not dull at all!"]


def test_a_pair_of_marian_models_works_by_name(tmp_path, tiny_encoder):
    sizes = {"decoder_layers": 1, "decoder_attention_heads": 2, "decoder_ffn_dim": 32, "encoder_ffn_dim": 32}
    marian = save_tiny(tmp_path, "MarianMTModel", decoder_start_token_id=0, eos_token_id=3, **sizes)
    with pytest.raises(UnfoolError, match="--back-translator"):
        Randomizer("back-translation", general_speller(), Helpers(translator=marian))
    helpers = Helpers(translator=marian, back_translator=marian, sentence_encoder=tiny_encoder)
    texts = ["The film was really dull", ""]  # random weights write nonsense, which must not get through
    assert Randomizer("back-translation", general_speller(), helpers)(texts, Random(0)) == texts


def test_augment_keeps_the_other_columns_and_follows_its_seed(tmp_path):
    (tmp_path / "in.csv").write_text("Id;Review;Stars\n007;They want an enormous movie;5\n")
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        assert augment(tmp_path / "in.csv", "adverbs", tmp_path / name, copies=5, seed=seed) == (5, 0)
    first, again, other = ((tmp_path / name).read_text() for name in "abc")
    row = json.loads(first.splitlines()[0])
    assert (
        first == again != other and list(row) == ["Id", "Review", "Stars"] and (row["Id"], row["Stars"]) == ("007", "5")
    )
    assert row["Review"].endswith("ly want an enormous movie")
