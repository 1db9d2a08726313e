import json
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
import typer

from unfool.attacks.recipes import RECIPES
from unfool.cli.app import app, main
from unfool.evaluation.settings import Settings

TOY = f"{Path(__file__).parent / 'toys.py'}:keyword_model"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run the command, and give its exit message (0 on success) and what it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["unfool", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    return run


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
    )
    assert status == 0 and "8 validation rows" in printed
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
    assert "both clean and attacked" in run("detect", data_file, "--score", "scores", *own)[0]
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
        (["harden", TOY, "reviews.jsonl", "--votes", "3"], "belong to --defense safer"),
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


def test_the_examples_in_the_docs_run(tmp_path, monkeypatch):
    page = (Path(__file__).parent.parent / "docs" / "attacks.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (tmp_path / "mine.py").write_text(example)
    import unfool

    audit = unfool.audit(TOY, [{"text": "A dull film", "label": 0}], attack=f"{tmp_path / 'mine.py'}:stars")
    assert next(audit.records())["adversarial"] == "A d*ll film"
