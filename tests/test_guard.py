import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import keyword_model, reviews

import unfool
from unfool import UnfoolError
from unfool.defenses.detector import Scan, Tuning
from unfool.defenses.guard import guard
from unfool.defenses.parts import Design, Guarding, Parts
from unfool.defenses.reader import Reader
from unfool.edits.disguises import TRICKS
from unfool.reports.hardening import hardening_notes
from unfool.text.spans import Text
from unfool.text.spelling import Speller

READ = Reader(Speller({"frnd": 3, "gr8": 2, "lyft": 1, "well-made": 1}))
SENTENCE = "Claim your free prize now, it is not a well-made film"


@pytest.mark.parametrize("trick", TRICKS)
def test_every_disguise_is_undone(trick):
    text = Text.of(SENTENCE)
    assert READ(text.replace_all({word: TRICKS[trick](word.text) for word in text.words}).string) == SENTENCE
    assert READ(text.replace(text.words[3], TRICKS[trick]("prize")).string) == SENTENCE


@pytest.mark.parametrize(
    "written",
    [
        "terirble",
        "terr1ble",
        "t.e.r.r.i.b.l.e",
        "terr;ible",
        "terr ible",
        "t*rrible",
        "tErRiBlE",
        "terx\x08ribl\u200be",
        "ter-ible",
        "t rrible",
        ";errible",
        "?terrible",
        "terribl7",
    ],
)
def test_broken_words_are_mended(written):
    assert READ(f"the film was {written} and long").lower() == "the film was terrible and long"


@pytest.mark.parametrize(
    "text",
    [
        "We met Kavya Okayo and José Muñoz at NTT, then Els and Dow.",
        "Call 0800 505 151 by 8am on the 4th: $15, 70s music, 3d, mp3, PS4, version 2.4.1, 10.0.0.7",
        "Write to jhon.smiht@exmaple.org, see https://exmaple.org/wrod or wrod.com, @flim #tcot",
        "run git comit_msg --frce in /usr/lcal/bin, then prnt(vlaue) and isVlaid",
        "La película fue muy aburrida y demasiado larga, qué pena",
        "Ce film était très ennuyeux et beaucoup trop long",
        "Этот фильм очень скучный, а сор и роса не помогут",
        "这部电影很无聊 👨‍👩‍👧 ❤️",
        "python3 reads .env, sha256 and base64 on win7 &amp 4ever",
        "the α particle at the café",
        "my frnd took a lyft, gr8",
    ],
)
def test_what_is_no_mistake_stays(text):
    assert READ(text) == text


def test_a_rare_word_gives_way_to_its_common_synonym_unless_the_rows_have_it():
    assert READ(("it was uncomplicated", "it was uncomplicated")) == ("it was uncomplicated", "it was easy")
    assert Reader(Speller({"uncomplicated": 1}))("it was uncomplicated") == "it was uncomplicated"


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.text("ab i1$*.-'’é\u200b\u202e\x08аİß\n<", max_size=25) | st.text(max_size=20))
def test_any_text_can_be_read(text):
    assert isinstance(READ(text), str)


class Suspecting:
    """Flags texts with a `!`, and suspects all their words."""

    tuning = Tuning()

    def scan(self, texts, fast=False):
        return [Scan(9 if "!" in t else -9, [(w.start, w.end, 0.9) for w in Text.of(t).words], 1) for t in texts]


def texts_seen(text, **settled):
    seen = []
    inner = unfool.load(lambda texts: seen.extend(texts) or keyword_model(texts))
    parts = Parts(
        Design(votes=20), replace(inner, randomized=False), Suspecting(), Speller({}), guarding=Guarding(**settled)
    )
    parts.rng.seed(0)
    seen.clear()
    guard(parts)([text])
    return seen


def test_a_vote_is_called_by_a_flag_or_by_doubt_and_spares_allowed_words():
    assert texts_seen("a dull film", unsure_below=1) == ["a dull film"]
    assert len(texts_seen("a dull film", unsure_below=2)) > 3
    assert texts_seen("a dull film!", without=["voting"]) == ["a dull film!"]
    drawn = texts_seen("a dull film by Hope!", allowed=["film"])
    assert len(drawn) > 3 and all(text.endswith("film by Hope!") for text in drawn)


def test_a_number_that_spells_a_word_is_read_both_ways_in_a_vote_alone():
    text = "the film 15 great, for 15 minutes"
    assert READ(text) == text and any(" is " in one for one in texts_seen(text))
    assert texts_seen("great, call 0800 505 151 or 62") == ["great, call 0800 505 151 or 62"]
    assert READ("it isn'7 bad") == "it isn't bad"


def test_a_typo_with_several_readings_calls_a_vote_among_them():
    assert {"dull", "full"} <= {text.split()[-1] for text in texts_seen("the film was xull")}
    assert texts_seen("the film was terirble") == ["the film was terrible"]
    assert texts_seen("we lo\u03bde it, a g0od film") == ["we love it, a good film"]


@pytest.mark.parametrize("slip", ["nt'", "'nt", "nt", "n'x"])
def test_a_misspelt_negation_stays_a_negation(slip):
    assert texts_seen(f"it does {slip} work") == ["it does n't work"]


def test_rounding_keeps_the_answer_and_the_audit_sees_past_it():
    inner = replace(
        unfool.load(lambda texts: [[0.49, 0.51] if t == "a" else [0.27, 0.73] for t in texts]), randomized=False
    )
    model = guard(Parts(Design(), inner, Suspecting(), Speller({}), guarding=Guarding(without=["voting"])))
    assert model(["a"]).argmax() == 1 and model(["b"])[0] == pytest.approx([0.3, 0.7], abs=1e-3)
    assert model.defense.inner(["b"])[0] == pytest.approx([0.27, 0.73])


def test_guard_holds_where_the_model_fell(tiny_model, tiny_detector, tmp_path):
    (tmp_path / "allow.txt").write_text("\ufeffAcme, Zorbo\r\n\r\nflim\r\n")
    options = {"detector": tiny_detector, "check_rows": 0, "allow": tmp_path / "allow.txt"}
    model = unfool.harden(tiny_model, reviews(400), tmp_path / "model", **options)
    audits = (unfool.audit(one, reviews(30, seed=5), attack=["deepwordbug", "unicode"]) for one in (tiny_model, model))
    before, after = (audit.summary["accuracy_under_attack"] for audit in audits)
    assert after >= max(0.6, before + 0.4)
    assert json.loads((tmp_path / "model" / "unfool.json").read_text())["guarding"]["allowed"] == [
        "acme",
        "zorbo",
        "flim",
    ]
    history = json.loads((tmp_path / "model" / "hardening.json").read_text())
    assert history["fine_tuning_kept"] > 0 and any("seems to have been trained" in n for n in hardening_notes(history))


def spam_if(word):
    return lambda texts: [0.99 if word in text else 0.01 for text in texts]


def test_a_part_that_costs_a_rare_class_its_recall_is_left_out(tiny_detector, tmp_path):
    validation = [{"text": "see you at noon", "label": 0}] * 200 + [{"text": "claim your moeny", "label": 1}]
    model = unfool.harden(
        spam_if("moeny"), validation[:20], tmp_path / "m", validation=validation, detector=tiny_detector, check_rows=0
    )
    assert model(["claim your moeny"]).argmax() == 1
    assert "spelling" in json.loads((tmp_path / "m" / "hardening.json").read_text())["left_out"]


def test_a_training_that_costs_too_much_is_given_up_and_the_remedy_named(
    tiny_model, tiny_detector, tmp_path, monkeypatch
):
    def ruined(parts, *_):
        network = parts.classifier.network.copy()
        network.model.classifier.weight.data *= -100
        return network

    monkeypatch.setattr("unfool.hardening.build.sparred", ruined)
    unfool.harden(tiny_model, reviews(20), tmp_path / "m", validation=reviews(40), detector=tiny_detector, check_rows=0)
    *_, note = hardening_notes(json.loads((tmp_path / "m" / "hardening.json").read_text()))
    assert "leaves out training" in note and "--validation" in note


def test_nothing_is_saved_past_the_allowance(tiny_detector, tmp_path):
    clean = [{"text": "see you at noon", "label": 0}] * 20
    options = {"validation": [*clean, {"text": "fr\u200bee", "label": 1}], "detector": tiny_detector, "check_rows": 0}
    with pytest.raises(UnfoolError, match="nothing was saved"):
        unfool.harden(spam_if("\u200b"), clean, tmp_path / "model", **options)
    assert not (tmp_path / "model").exists()
