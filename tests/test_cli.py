import json
import re
import subprocess
import sys
from dataclasses import fields

import pytest
import typer
from toys import TOY

from unfool.attacks.recipes import RECIPES
from unfool.cli.app import app
from unfool.evaluation.settings import Settings


def test_help_needs_neither_torch_nor_the_network():
    script = """
import atexit, socket, sys
socket.socket.connect = None
atexit.register(lambda: print("heavy:", {"torch", "numpy"} & set(sys.modules)))
sys.argv = ["unfool", "audit", "--help"]
import unfool.cli.app
unfool.cli.app.main()
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "--protocol" in printed and "heavy: set()" in printed


def test_the_audit_command_covers_every_setting_and_attack():
    options = {option.name: option for option in typer.main.get_command(app).commands["audit"].params}
    assert {field.name for field in fields(Settings)} <= set(options)
    assert all(name in options["attack"].help for name in RECIPES)


def test_train_harden_audit_predict_and_compare(run, data_file, tiny_encoder, tiny_model, tiny_detector, tmp_path):
    assert run("train", "classifier", tiny_encoder, data_file, "--out", "trained", "--validation", data_file)[0] == 0
    assert (tmp_path / "trained" / "model.safetensors").is_file()
    quick = ["--attack", "deepwordbug"]
    status, printed = run(
        "harden",
        tiny_model,
        data_file,
        "--out",
        "hard",
        *quick,
        "--detector",
        tiny_detector,
        "--validation",
        data_file,
        "--check-rows",
        2,
    )
    assert status == 0 and all(one in printed for one in ("8 validation rows", "Under swift, 2 rows", "Milliseconds"))
    for model, out in [(TOY, "before"), ("hard", "after")]:
        status, printed = run("audit", model, data_file, "--out", out, *quick, "--limit", 4, "--seed", 0)
        assert status == 0 and "Accuracy on 4 rows" in printed
    assert re.search("Paired test.*p = ", run("report", "before", "after")[1])
    assert run("predict", "hard", data_file, "--out", "answers.jsonl")[0] == 0
    answers = list(map(json.loads, (tmp_path / "answers.jsonl").read_text().splitlines()))
    assert len(answers) == 8 and {"label", "scores", "anomaly", "flagged"} <= set(answers[0])


def test_detect_calibrates_scores_and_augments(run, data_file, tiny_model, tiny_detector, tmp_path):
    own = ["--detector", tiny_detector]
    assert "needs 20 clean rows" in run("detect", data_file, "--out", "d.jsonl", *own, "--calibrate", data_file)[0]
    status, printed = run(
        "detect", data_file, "--out", "d.jsonl", *own, "--calibrate", data_file, "--false-alarms", 0.25
    )
    assert status == 0 and "--threshold" in printed and "Flagged 2 of 8" in printed
    run("audit", tiny_model, data_file, "--out", "run", "--attack", "deepwordbug")
    status, printed = run("detect", "run/results.jsonl", "--score", "scores", *own)
    assert status == 0 and "AUROC" in printed
    assert {file.name for file in (tmp_path / "scores").iterdir()} == {"scores.json", "histogram.png", "tsne.png"}
    assert "both clean and attacked" in run("detect", data_file, "--score", "others", *own)[0]
    assert "Wrote 16 rows" in run("augment", data_file, "--method", "adverbs", "--copies", 2, "--out", "a.jsonl")[1]


def test_users_text_stays_text_in_the_terminal(run, tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "[/bold] dull \x1b]0;owned\x07 :smile:", "label": 0}))
    status, printed = run("audit", TOY, "a.jsonl", "--out", "run", "--attack", "deepwordbug")
    assert status == 0 and "[/bold] [-dull-]" in printed and ":smile:" in printed and "\x1b" not in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["audit", TOY, "missing.csv"], "no file missing.csv"),
        (["audit", TOY, "reviews.jsonl", "--text-column", "body"], "columns are: 'text', 'label'"),
        (["audit", TOY, "reviews.jsonl", "--label-column", "text"], "none of the model's classes"),
        (["audit", "./no/such/model", "reviews.jsonl"], "Cannot load the model"),
        (["audit", TOY + "x", "reviews.jsonl"], "does not define 'keyword_modelx'.*keyword_model"),
        (["audit", TOY.replace("keyword_model", "reviews"), "reviews.jsonl"], "raised TypeError"),
        (["harden", TOY, "reviews.jsonl", "--defense", "moat"], "Unknown defense"),
        (["harden", TOY, "reviews.jsonl", "--synonyms", "a.csv"], "belongs to --defense safer"),
        (["augment", "reviews.jsonl", "--method", "dice"], "Unknown method"),
        (["detect", "reviews.jsonl", "--detector", "nowhere"], "holds no detector"),
        (["detect", "reviews.jsonl", "--false-alarms", "0.1"], "Add --calibrate"),
        (["detect", "reviews.jsonl", "--calibrate", "reviews.jsonl", "--false-alarms", "5"], "such as 0.05"),
        (["train", "detector", "general", "reviews.jsonl", "--rounds", "1"], "Add --victim"),
    ],
)
def test_mistakes_give_one_message(run, data_file, arguments, message):
    assert re.match(f"Error: .*{message}", run(*arguments, "--out", "out")[0])


def test_predict_never_replaces_its_input(run, data_file):
    assert "would be lost" in run("predict", TOY, data_file, "--out", data_file)[0]


@pytest.mark.parametrize("command", [["predict", TOY], ["evaluate", TOY], ["augment", "--method", "adverbs"]])
def test_earlier_results_are_replaced_only_when_asked(run, data_file, tmp_path, command):
    (tmp_path / "out").write_text("mine")
    assert "--overwrite" in run(*command, data_file, "--out", "out")[0] and (tmp_path / "out").read_text() == "mine"
    assert run(*command, data_file, "--out", "out", "--overwrite")[0] == 0 and (tmp_path / "out").read_text() != "mine"


def test_the_gate_and_the_replay(run, data_file, tmp_path):
    audit = ["audit", TOY, data_file, "--out", "run", "--attack", "deepwordbug", "--fail-under"]
    assert [run(*audit, share)[0] for share in (0.5, 0.51, 50)] == [0, 3, 2]
    (tmp_path / "mended.py").write_text(
        "from toys import keyword_model\n"
        "def model(texts):\n"
        "    return [one['positive'] if one['positive'] > 0.7 else 0.1 for one in keyword_model(texts)]"
    )
    assert run("replay", TOY, "run", "--fail-under", 0.9)[0] == 3
    status, printed = run("replay", "mended.py:model", "run", "--fail-under", 0.9, "--labels", "negative,positive")
    assert status == 0 and "100.0% (68-100) under attack" in printed
    assert "would be lost" in run("replay", TOY, "run", "--out", "run", "--overwrite")[0]


def test_a_missing_extra_names_the_install_command(run, monkeypatch):
    monkeypatch.setattr("unfool.errors.find_spec", lambda name: None)
    assert "pip install 'unfool[serve]'" in run("serve", TOY)[0]
