import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
import torch
import transformers
from conftest import save_tiny
from safetensors.torch import load_file
from toys import reviews

import unfool
from unfool.api.training import train_classifier, train_paraphrase
from unfool.edits.scrambles import scrambled_pairs
from unfool.training.workshop import Workshop


def weights(folder):
    return load_file(next(Path(folder).glob("**/classifier/model.safetensors"), Path(folder) / "model.safetensors"))


@pytest.mark.parametrize("kind", ["classifier", "guard"])
def test_a_stopped_training_resumes_and_ends_as_an_unbroken_one(kind, tiny_model, tiny_detector, tmp_path, monkeypatch):
    def train(name):
        if kind == "guard":
            return unfool.harden(tiny_model, reviews(60), tmp_path / name, detector=tiny_detector, check_rows=0)
        return train_classifier(tiny_model, [reviews(100)], tmp_path / name)

    save, steps = Workshop.save, []

    def save_and_stop(*arguments):
        steps.append(save(*arguments))
        if len(steps) == total + total - 2:
            raise KeyboardInterrupt

    monkeypatch.setattr("unfool.training.fit.CHECKPOINT_EVERY", 0)
    monkeypatch.setattr(Workshop, "save", save_and_stop)
    total = 0
    train("unbroken")
    total = len(steps)
    with pytest.raises(KeyboardInterrupt):
        train("resumed")
    train("resumed")
    assert len(steps) == 2 * total and sorted(path.name for path in tmp_path.iterdir()) == ["resumed", "unbroken"]
    torch.testing.assert_close(weights(tmp_path / "resumed"), weights(tmp_path / "unbroken"))


@pytest.mark.parametrize("architecture", ["BertModel", "RobertaModel", "ElectraModel"])
def test_the_paraphrase_step_trains_the_whole_encoder_and_drops_the_head(architecture, tmp_path):
    base = save_tiny(tmp_path / "base", architecture)
    texts = [f"The {one} and the {other} saved the music." for one in ("film", "story") for other in ("cast", "script")]
    score = train_paraphrase(base, [[*texts, "ok"]], tmp_path / "out", texts)
    assert (score["trained_on"], score["unusable"], score["examples"]) == (8, 1, 8)
    model, report = transformers.AutoModel.from_pretrained(tmp_path / "out", output_loading_info=True)
    assert type(model).__name__ == architecture and not report["missing_keys"] and not report["unexpected_keys"]
    before, after = weights(base), weights(tmp_path / "out")
    assert all(
        not before[name].equal(after[name]) for name in before if name.endswith("weight") and "pooler" not in name
    )
    assert len(json.loads((tmp_path / "out" / "loss.json").read_text())["training"]) == 2
    assert (tmp_path / "out" / "loss.png").read_bytes().startswith(b"\x89PNG")


def test_scrambles_swap_roles_and_paraphrases_swap_list_items():
    sentence = "Then Anna Roy and Boris flew to Lima."
    made = {
        (pair[pair[0] == sentence], label)
        for seed in range(40)
        for pair, label in scrambled_pairs(sentence, Random(seed))
    }
    assert {("Then Boris and Anna Roy flew to Lima.", 1), ("Then Anna Roy and Lima flew to Boris.", 0)} <= made
    assert all(("to Lima" in text) == label for text, label in made)


def test_two_processes_train_the_model_that_one_does(tiny_encoder, tmp_path):
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in reviews(300)))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2", "--main_process_port", port]
    train = [
        "-m",
        "unfool",
        "train",
        "classifier",
        tiny_encoder,
        "rows.jsonl",
        "--learning-rate",
        "3e-3",
        "--out",
        "two",
    ]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo"}
    printed = subprocess.check_output(
        [sys.executable, *launch, *train], cwd=tmp_path, env=environment, text=True, timeout=200
    )
    assert printed.count("Saved in two") == 1
    train_classifier(tiny_encoder, [reviews(300)], tmp_path / "one", learning_rate=3e-3)
    one, two = (json.loads((tmp_path / name / "loss.json").read_text())["training"] for name in ("one", "two"))
    assert two[:6] == pytest.approx(one[:6], abs=2e-3) and len(two) == len(one)
