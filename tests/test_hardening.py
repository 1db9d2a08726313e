import json
import shutil

import numpy as np
import pytest
import transformers
from toys import keyword_model, reviews

import unfool
from unfool import UnfoolError
from unfool.api import predict, train_classifier
from unfool.defenses.universal import universal
from unfool.text.spelling import Speller
from unfool.training.blending import blend_back
from unfool.training.detector import calibrated_threshold


def test_a_trained_classifier_loads_in_plain_transformers(tiny_model):
    data = reviews(20, seed=9)
    answers = transformers.pipeline("text-classification", tiny_model)([row["text"] for row in data])
    assert [answer["label"] for answer in answers] == [row["label"] for row in data]


def test_training_on_pairs(tmp_path, tiny_encoder):
    data = [{"premise": row["text"], "hypothesis": "it is", "label": row["label"]} for row in reviews(300)]
    score = train_classifier(tiny_encoder, [data], tmp_path / "m", epochs=8, learning_rate=3e-3, batch_size=16)
    assert score["accuracy"] > 0.9 and score["trained_on"] + score["examples"] == 300


def test_the_folder_is_self_contained_and_free_of_pickles(hardened, tmp_path):
    assert {file.suffix for file in hardened.rglob("*") if file.is_file()} == {".json", ".safetensors"}
    model = unfool.load(shutil.copytree(hardened, tmp_path / "moved"))
    data = reviews(20, seed=9)
    assert (
        np.mean(
            [
                model.labels[a] == r["label"]
                for a, r in zip(model([r["text"] for r in data]).argmax(1), data, strict=True)
            ]
        )
        >= 0.9
    )
    np.testing.assert_allclose(model(["", "dull " * 3000]).sum(1), 1)


def test_predictions_carry_the_flag(hardened, tmp_path):
    predict(
        hardened,
        [reviews(1)[0]["text"], "The flim was raelly awfxl, and it is a dlul stqry."],
        tmp_path / "p.jsonl",
    )
    clean, attacked = map(json.loads, (tmp_path / "p.jsonl").read_text().splitlines())
    assert clean["anomaly"] < 0.5 < attacked["anomaly"] and attacked["flagged"] and not clean["flagged"]
    assert clean["label"] == np.argmax(clean["scores"])


def test_only_flagged_texts_are_repaired_and_each_gets_its_own_draw():
    class Detector:
        classifier = unfool.load(keyword_model)

        def __call__(self, texts, fast=False):
            return np.array([float("dreadflu" in text) for text in texts])

    seen = []
    inner = unfool.load(lambda texts: seen.extend(texts) or keyword_model(texts))
    model = universal(inner, Detector(), Speller({}), threshold=0.5, share=0.25)
    seen.clear()
    model(["a big flim"] * 20 + ["a dreadflu big movie"] * 40)
    assert seen[0] == "a big flim" and len(seen) > 5
    assert not any("dreadflu" in text for text in seen) and any("dreadful" in text for text in seen)


def test_a_hardened_model_meets_the_worst_case_by_default(hardened):
    first, second = (unfool.audit(hardened, reviews(6, seed=3), attack="deepwordbug") for _ in range(2))
    assert list(first.records()) == list(second.records())
    assert first.summary["randomized"] and first.summary["defense"]["forward_passes"] == 2
    assert first.summary["right_or_flagged"] >= first.summary["accuracy_under_attack"] - 0.1
    summary = unfool.audit(hardened, reviews(2, seed=3), attack="deepwordbug", strategy="all").summary
    assert len(summary["attacks"]["deepwordbug"]["strategies"]) == 6


def test_the_anomaly_constraint(hardened, tiny_model):
    free, bound = (unfool.audit(tiny_model, reviews(12), attack="deepwordbug", detector=d) for d in (None, hardened))
    anomaly = unfool.load(hardened).defense.anomaly
    broken = [[r["adversarial"] for r in audit.records() if r["adversarial"]] for audit in (free, bound)]
    assert anomaly(broken[0]).max() >= 0.5 and all(anomaly([text])[0] < 0.5 for text in broken[1])


def test_a_stopped_run_leaves_the_good_folder(hardened, tiny_model, tiny_encoder, tmp_path, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    folder = shutil.copytree(hardened, tmp_path / "model")
    before = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    with pytest.raises(UnfoolError, match="--overwrite"):
        unfool.harden(tiny_model, reviews(20), folder)
    monkeypatch.setattr("unfool.defenses.folder.write_json", interrupt)
    with pytest.raises(KeyboardInterrupt):
        unfool.harden(tiny_model, reviews(20), folder, attack="deepwordbug", detector_base=tiny_encoder, overwrite=True)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == before


def test_fine_tuning_is_taken_back_until_accuracy_returns(tiny_model):
    tuned, original = (unfool.load(tiny_model).network for _ in range(2))
    bias = tuned.model.classifier.bias.data
    bias += 8
    kept = blend_back(tuned, original, iter([0.5, 0.8, 0.9]).__next__, wanted=0.9)
    assert kept == 0.25 and (bias - original.model.classifier.bias).tolist() == pytest.approx([2, 2])


def test_calibration_holds_on_other_clean_texts():
    seen, unseen = np.random.default_rng(0).beta(2, 2, (2, 1000))
    assert 0.03 < (unseen >= calibrated_threshold(lambda scores: scores, seen)).mean() < 0.07
    assert calibrated_threshold(lambda scores: scores, seen / 10) == 0.5


def test_other_files_are_never_replaced(tiny_model, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(UnfoolError, match="other files"):
        unfool.harden(tiny_model, reviews(20), tmp_path, overwrite=True)


def test_a_function_cannot_be_fine_tuned(tmp_path):
    with pytest.raises(UnfoolError, match="fine-tunes"):
        unfool.harden(keyword_model, reviews(20), tmp_path / "model")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "unfool.json").write_text('{"version": 99}')
    with pytest.raises(UnfoolError, match="Upgrade unfool"):
        unfool.load(tmp_path)
