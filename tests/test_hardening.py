import json
import shutil

import numpy as np
import pytest
import transformers
from toys import TOY, keyword_model, reviews

import unfool
from unfool import UnfoolError
from unfool.api.models import predict
from unfool.api.training import train_classifier
from unfool.training.blending import blend_back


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
    model.defense.reseed(0)
    answers = model([row["text"] for row in data]).argmax(1)
    assert np.mean([model.labels[answer] == row["label"] for answer, row in zip(answers, data, strict=True)]) >= 0.9
    np.testing.assert_allclose(model(["", "dull " * 3000]).sum(1), 1)


def test_predictions_carry_the_flag(hardened, tmp_path):
    predict(
        hardened,
        [reviews(1)[0]["text"], "The flim was raelly awfxl, and it is a dlul stqry."],
        tmp_path / "p.jsonl",
    )
    clean, attacked = map(json.loads, (tmp_path / "p.jsonl").read_text().splitlines())
    assert clean["anomaly"] < attacked["anomaly"] and attacked["flagged"] and not clean["flagged"]
    assert clean["label"] == np.argmax(clean["scores"])


def test_a_hardened_model_meets_the_worst_case_by_default(hardened):
    first, second = (unfool.audit(hardened, reviews(6, seed=3), attack="deepwordbug") for _ in range(2))
    assert list(first.records()) == list(second.records())
    assert first.summary["randomized"] and first.summary["defense"]["forward_passes"] == 2
    assert first.summary["right_or_flagged"] >= first.summary["accuracy_under_attack"] - 0.1
    summary = unfool.audit(hardened, reviews(2, seed=3), attack="deepwordbug", strategy="all").summary
    assert len(summary["attacks"]["deepwordbug"]["strategies"]) == 6


def test_the_anomaly_constraint(hardened, tiny_model):
    free, bound = (unfool.audit(tiny_model, reviews(12), attack="deepwordbug", detector=d) for d in (None, hardened))
    defense = unfool.load(hardened).defense
    broken = [[r["adversarial"] for r in audit.records() if r["adversarial"]] for audit in (free, bound)]
    assert defense.anomaly(broken[0]).max() >= defense.threshold > max(defense.anomaly(broken[1]), default=0)


def test_a_stopped_run_leaves_the_good_folder(hardened, tiny_model, tiny_detector, tmp_path, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    folder = shutil.copytree(hardened, tmp_path / "model")
    before = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    with pytest.raises(UnfoolError, match="--overwrite"):
        unfool.harden(tiny_model, reviews(20), folder)
    monkeypatch.setattr("unfool.defenses.folder.write_json", interrupt)
    with pytest.raises(KeyboardInterrupt):
        unfool.harden(tiny_model, reviews(20), folder, attack="deepwordbug", detector=tiny_detector, overwrite=True)
    assert {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()} == before


def test_fine_tuning_is_taken_back_until_accuracy_returns(tiny_model):
    tuned, original = (unfool.load(tiny_model).network for _ in range(2))
    bias = tuned.model.classifier.bias.data
    bias += 8
    kept = blend_back(tuned, original, iter([0.5, 0.8, 0.9]).__next__, wanted=0.9)
    assert kept == 0.25 and (bias - original.model.classifier.bias).tolist() == pytest.approx([2, 2])


def test_other_files_are_never_replaced(tiny_model, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(UnfoolError, match="other files"):
        unfool.harden(tiny_model, reviews(20), tmp_path, overwrite=True)


def test_a_function_is_protected_by_the_parts_that_need_no_training(tmp_path, tiny_detector):
    options = {"detector": tiny_detector, "check_rows": 0}
    model = unfool.harden(keyword_model, reviews(40), tmp_path / "model", **options)
    assert model.labels[model(["a ԁrеаԁful, teidous film"]).argmax()] == "negative"
    with pytest.raises(UnfoolError, match="base=model"):
        unfool.load(tmp_path / "model")
    assert unfool.load(tmp_path / "model", base=keyword_model).defense.name == "guard"
    with pytest.raises(UnfoolError, match="only fine-tunes"):
        unfool.harden(keyword_model, reviews(20), tmp_path / "other", "advtrain")


def test_a_folder_runs_only_the_code_that_it_was_hardened_from_here(tmp_path, tiny_detector):
    unfool.harden(TOY, reviews(40), tmp_path / "model", detector=tiny_detector, check_rows=0)
    assert unfool.load(tmp_path / "model")(["dull"]).argmax() == 0
    (tmp_path / "planted.py").write_text("raise SystemExit('it ran')")
    manifest = tmp_path / "model" / "unfool.json"
    manifest.write_text(manifest.read_text().replace(TOY, f"{tmp_path / 'planted.py'}:model"))
    with pytest.raises(UnfoolError, match="--base"):
        unfool.load(tmp_path / "model")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "unfool.json").write_text('{"version": 99}')
    with pytest.raises(UnfoolError, match="Upgrade unfool"):
        unfool.load(tmp_path)
