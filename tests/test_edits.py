from random import Random

import pytest
from toys import finish

from unfool.attacks.constraints import NO_REVERSAL
from unfool.edits import fills, typos
from unfool.edits.disguises import TRICKS, disguises
from unfool.edits.source import replacements
from unfool.edits.synonyms import nearest_words, substitute_a_quarter, substitute_at_random, synonyms
from unfool.text.spans import Text


def offered(source, sentence, spelling):
    text = Text.of(sentence)
    word = next(word for word in text.words if word.text == spelling)
    return finish(replacements(source, text, word, Random(0)))


def proposing(*pieces):
    return lambda places: [[[(piece, -1.0) for piece in proposals] for proposals in pieces] for _ in places]


@pytest.mark.parametrize(
    "source",
    [typos.random_typos, typos.bugs, typos.every_typo, disguises, synonyms(), nearest_words(None, 5)],
)
def test_each_source_offers_something(source):
    assert offered(source, "a dreadful film", "dreadful")


@pytest.mark.parametrize(
    ("sentence", "word", "synonym"),
    [
        ("Two Movies", "Movies", "Films"),
        ("they BOUGHT it", "BOUGHT", "PURCHASED"),
        ("a bigger cat", "bigger", "larger"),
    ],
)
def test_synonyms_keep_inflection_and_case(sentence, word, synonym):
    assert synonym in offered(synonyms(same_part=True), sentence, word)


@pytest.mark.parametrize(("word", "opposite"), [("awful", "awesome"), ("desperate", "heroic"), ("useless", "useful")])
def test_no_source_offers_an_opposite(word, opposite):
    sources = [synonyms(loose=True), nearest_words(None, 8), synonyms({word: [opposite]})]
    for source in [*sources, fills.masked_fills(proposing([opposite]), 50)]:
        assert opposite not in offered(source, f"it is {word}", word)


def test_masked_fills_are_whole_words():
    junk = ["##ly", "[MASK]", "<unk>", ",", "inventivefully"]
    assert offered(fills.masked_fills(proposing(["Ġfine", *junk]), 50), "a plain film", "plain") == ["fine"]
    assert offered(fills.masked_fills(proposing(junk), 50), "a plain film", "plain") == []


def test_pieces_combine_under_a_cap_into_real_words():
    endings = [f"##{chr(97 + number % 26) * (1 + number // 26)}" for number in range(48)]
    assert len(fills._combine(proposing(["st"] * 48, *[endings] * 7)([0])[0])) <= 200
    source = fills.unmasked_fills(proposing(["creat", "invent"], ["##ive", "##zz"]), 48)
    assert offered(source, "an inventive film", "inventive") == ["creative"]


@pytest.mark.parametrize(("old", "new"), [("not", "now"), ("so", "never"), ("hot", "cold")])
def test_reversals_are_refused(old, new):
    text = Text.of("it is not so hot")
    assert not NO_REVERSAL.admits(text.replace(next(word for word in text.words if word.text == old), new))


def test_a_misspelt_negation_is_still_one():
    text = Text.of("never dull")
    assert [NO_REVERSAL.admits(text.replace(text.words[0], new)) for new in ("nveer", "ever")] == [True, False]


def test_each_trick_changes_the_spelling_in_its_own_way():
    assert len({"case", *(trick("case") for trick in TRICKS.values())}) == 1 + len(TRICKS)


def test_random_substitution_takes_a_quarter_of_the_words():
    text = Text.of("the movie, the film, the movie, the film, the movie, the film")
    assert len(substitute_at_random(text, Random(0)).edits) == 3


def test_suspect_texts_lose_a_full_quarter_of_their_words():
    text = Text.of("The plot takes a good turn, and the cast plays the last scene with real heart.")
    assert {len(substitute_a_quarter(text, Random(seed)).edits) for seed in range(20)} == {4}
