import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unfool.text.spans import Text
from unfool.text.spelling import Speller
from unfool.text.tagging import part_of_speech
from unfool.text.unicode import reveal
from unfool.text.vocabulary import count_negations


def word(text, spelling):
    return next(span for span in text.words if span.text == spelling)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (
            "She said 'dull' but I don't mind well-made films",
            "She said dull but I don't mind well-made films",
        ),
        ("Dull.<br /><br />It’s a mess, see https://example.org/a", "Dull It’s a mess see"),
        ("Build 2.4.1, mail me@example.org or @someone &amp; [SEP] wait", "Build mail or wait"),
        ("it 's fine ❤️", "it fine"),
        ("好吃 place", "好 吃 place"),
        ("?! 🍣", ""),
    ],
)
def test_words(source, words):
    assert [span.text for span in Text.of(source).words] == words.split()


@pytest.mark.parametrize(
    ("source", "old", "new", "expected"),
    [
        ("Build 2.4.1 is awful, see 10.0.0.7!", "awful", "dire", "Build 2.4.1 is dire, see 10.0.0.7!"),
        ("The thin in crowd", "in", "hip", "The thin hip crowd"),
        ("great 寿司 place 🍣", "great", "fine", "fine 寿司 place 🍣"),
    ],
)
def test_an_edit_changes_only_its_span(source, old, new, expected):
    text = Text.of(source)
    assert text.replace(word(text, old), new).string == expected


def test_positions_do_not_drift():
    text = Text.of("a bad slow film")
    edited = text.replace(word(text, "bad"), "not so good").replace(word(text, "slow"), "×")
    assert (edited.string, edited.change_rate) == ("a not so good × film", 0.5)
    assert edited.replace(word(text, "film"), "show").string == "a not so good × show"


def test_splitting_a_word_is_one_change():
    text = Text.of("one two three four five six seven eight nine ten")
    assert text.replace(text.words[0], "o ne").change_rate == 0.1


def test_history_leaves_no_trace():
    text = edited = Text.of("a bad film")
    for number in range(2000):
        edited = edited.replace(text.words[1], f"bad{number}")
    direct = text.replace(text.words[1], "bad1999")
    assert edited == direct and hash(edited) == hash(direct)


def test_only_the_second_of_a_pair_changes():
    text = Text.of(("He left [SEP] I", "I stayed"))
    assert text.replace(word(text, "I"), "We").input == ("He left [SEP] I", "We stayed")


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(), st.text())
def test_any_text_survives_editing_and_restoring(source, new):
    text = Text.of(source)
    for span in text.words:
        edited = text.replace(span, new)
        assert edited.string == source[: span.start] + new + source[span.end :]
        assert edited.restore(span) == text


@pytest.mark.parametrize(("source", "part"), [("they play well", "v"), ("a fine play", "n")])
def test_part_of_speech_follows_the_context(source, part):
    text = Text.of(source)
    assert part_of_speech(text, word(text, "play")) == part


def test_negations():
    assert [count_negations(s) for s in ("It isn’t, NOT ever", "does n't", "a knot, a note")] == [2, 1, 0]


def test_spelling_repair_spares_the_users_own_words():
    text = Text.of("Wondreful acitng by Zorblat, 好吃 at 10.0.0.7, well-made flim")
    repaired = Speller({"zorblat": 1, "film": 5}).repair(text)
    assert repaired.string == "Wonderful acting by Zorblat, 好吃 at 10.0.0.7, well-made film"


def test_unseen_characters_are_spelt_out():
    assert reveal("a\u200b\x1b[2Jé") == "a⟨U+200B⟩⟨U+001B⟩[2Jé"
