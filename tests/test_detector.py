import json
import tracemalloc

import numpy as np
import pytest
from scipy.special import logit
from toys import reviews

import unfool
from unfool import UnfoolError
from unfool.api.training import train_detector
from unfool.data.detection import Sample, read_samples
from unfool.data.rows import Columns, open_table
from unfool.defenses.detector import calibrated_threshold
from unfool.defenses.detector_folder import load_detector, save_as_adapter
from unfool.defenses.hints import hints
from unfool.edits.disguises import TRICKS
from unfool.text.disguise import disguised_spans
from unfool.text.units import read_units
from unfool.training.detector import lessons

ORDINARY = [
    "A naïve café owner in São Paulo, Łódź and Đà Nẵng.",
    "Family night 👨\u200d👩\u200d👧 ❤️ 1️⃣ 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    "Это очень хороший фильм, а не реклама iPhone.",
    "Η ταινία ήταν πολύ καλή.",
    "می\u200cخواهم فیلم ببینم",
    "这部电影很好看，ＤＶＤ也不错",
    "A dose of 5 μg of β-carotene, or TNFα.",
    "\ufeffA text after a byte-order mark.",
]


@pytest.mark.parametrize("text", ORDINARY)
def test_accents_emoji_and_other_languages_break_no_rule(text):
    assert disguised_spans(text) == []


@pytest.mark.parametrize("trick", list(TRICKS)[:6])
def test_hidden_and_borrowed_characters_are_flagged_by_rule(trick, tiny_detector):
    word = TRICKS[trick]("dreadful")
    (row,) = unfool.detect([f"The film was {word} and dull"], tiny_detector)
    assert row["anomaly"] == 1 and row["flagged"] and [13, 13 + len(word)] in row["spans"]


def test_spacing_case_and_quotes_do_not_change_what_is_read():
    forms = ["It isn't \"Dull\"... it's (very) good!<br />", "it is n't `` dull '' . . . it 's -lrb- very -rrb- good !"]
    first, second = ([(unit.spelling, unit.mark) for unit in read_units(text)] for text in forms)
    assert first == second


def test_a_long_text_is_read_to_its_end(tiny_detector):
    clean = " ".join(row["text"] + "." for row in reviews(60))
    scan = load_detector(tiny_detector).scan([f"{clean} The flim was raelly awfxl."])[0]
    assert scan.windows > 5 and scan.words[-1][0] > len(clean)


def test_nothing_to_read_is_not_flagged(tiny_detector):
    assert [row["anomaly"] for row in unfool.detect(["", "?!", "12 🍣"], tiny_detector)] == [0, 0, 0]
    assert unfool.detect([], tiny_detector) == []
    with pytest.raises(UnfoolError, match="put it in a list"):
        unfool.detect("one text " * 99, tiny_detector)


def test_only_changed_words_are_blamed(tiny_detector):
    (lesson,) = lessons(load_detector(tiny_detector), Sample("The flim , was dull", True, "the film, was Dull"))
    assert lesson.tampered == [False, True, False, False, False]


def test_calibration_holds_on_other_clean_texts():
    seen, unseen = np.random.default_rng(0).beta(2, 9, (2, 5000))
    assert 0.04 < (unseen >= calibrated_threshold(seen, 0.05)).mean() < 0.06


def test_a_victim_that_changes_its_mind_adds_evidence(tiny_detector):
    def wavering(texts):
        return [0.999 if "dreadflu" in text else 0.001 for text in texts]

    texts = ["a dreadflu film", "a dull film"]
    alone, helped = (
        logit([row["anomaly"] for row in unfool.detect(texts, tiny_detector, threshold=0.5, victim=victim)])
        for victim in (None, wavering)
    )
    assert helped[0] - alone[0] > 2 > 0.5 > helped[1] - alone[1]
    with pytest.raises(UnfoolError, match="--calibrate"):
        unfool.detect(texts, tiny_detector, victim=wavering)


@pytest.mark.parametrize("word", ["sTuPiD", "s.t.u.p.i.d", "wonder_ful", "st*pid", "ssttuuppiidd", "stpuid"])
def test_typed_disguises_add_evidence(word):
    text = f"You are {word} today"
    assert hints(text, read_units(text)).max() > 1


def test_numbers_and_brands_add_no_evidence():
    text = "On the 4th at 8am, my iPhone showed a YouTube film of the 70s in the U.S.A. for US$5"
    assert not hints(text, read_units(text)).any()


def test_an_adapter_restores_the_detector(tiny_detector, tiny_encoder, tmp_path):
    detector, texts = load_detector(tiny_detector), ["The film was dull", "The flim was dlul"]
    save_as_adapter(detector, tmp_path, tiny_encoder, rank=32)
    np.testing.assert_allclose(load_detector(tmp_path)(texts), detector(texts), atol=0.02)


def test_samples_come_from_pairs_or_from_a_column_but_never_from_a_class_label():
    pairs = [{"original": "a", "adversarial": "b", "label": 0}, {"original": "c", "adversarial": None, "label": 1}]
    assert read_samples(pairs) == [Sample("a", False), Sample("b", True, "a")]
    rows = [{"text": "a", "label": 1}, {"text": "b", "label": "Clean"}]
    assert [one.attacked for one in read_samples(rows)] == [False, False]
    assert [one.attacked for one in read_samples(rows, Columns(label="label"))] == [True, False]


def test_the_papers_recipe_with_a_victim_a_round_and_the_size_curve(tiny_model, tiny_encoder, tmp_path):
    options = {"victim": tiny_model, "attack": "deepwordbug", "attack_rows": 100, "rounds": 1, "size_curve": True}
    out = tmp_path / "detector"
    scores = train_detector(tiny_encoder, [reviews(200)], out, recipe="paper", learning_rate=3e-3, **options)
    assert scores["f1"] > 0.8 and not load_detector(out).tuning.reads_words
    assert len(json.loads((out / "scores" / "sizes.json").read_text())) == 5 and (out / "scores" / "sizes.png").exists()


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "txt"])
def test_a_file_streams(suffix, tmp_path, monkeypatch):
    monkeypatch.setattr("unfool.data.formats._HELD_IN_MEMORY", 1000)
    text, separator = "word " * 200, "\t" if suffix == "tsv" else ","
    lines = {"jsonl": ("", json.dumps({"text": text})), "txt": ("", text)}
    header, line = lines.get(suffix, (f"id{separator}text", f"1{separator}{text}"))
    (path := tmp_path / f"big.{suffix}").write_text(header + f"\n{line}" * 5000)
    tracemalloc.start()
    with open_table(path) as table:
        count = sum(map(len, table.chunks(50)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 5000 and peak < path.stat().st_size / 5
