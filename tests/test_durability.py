"""Ctrl-C, a kill and a full disk each lose no finished row."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from toys import Recording, keyword_model, records, reviews

from unfool.api.models import predict

VICTIM = """
import os, resource, signal
from toys import keyword_model
def model(texts):
    if os.path.exists("run/results.jsonl") and os.path.getsize("run/results.jsonl") > 3000:
        if (fate := os.environ["FATE"]) == "full":
            resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
        else:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            os.kill(os.getpid(), int(fate))
    return keyword_model(texts)
"""


@pytest.mark.parametrize("fate", [str(signal.SIGINT.value), str(signal.SIGKILL.value), "full"])
def test_finished_rows_survive(fate, tmp_path):
    (tmp_path / "victim.py").write_text(VICTIM)
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in reviews(30)))
    command = ["-m", "unfool", "audit", "victim.py:model", "rows.jsonl", "--out", "run", "--attack", "deepwordbug"]
    environment = os.environ | {"FATE": fate, "PYTHONPATH": str(Path(__file__).parent)}
    stopped = subprocess.run(
        [sys.executable, *command, "--concurrency", "1"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert stopped.returncode and b"Traceback" not in stopped.stderr
    *saved, _ = (tmp_path / "run" / "results.jsonl").read_text().split("\n")
    whole, victim = records(keyword_model, reviews(30), attack="deepwordbug"), Recording()
    assert 5 < len(saved) < 30 and list(map(json.loads, saved)) == whole[: len(saved)]
    assert records(victim, reviews(30), tmp_path / "run", "deepwordbug") == whole
    assert whole[0]["adversarial"] not in victim.texts


def test_predictions_go_on_after_a_stop_and_a_torn_line(tmp_path):
    texts, out = [f"dull film {number}" for number in range(1200)], tmp_path / "answers.jsonl"

    def interrupted(asked):
        if texts[1100] in asked and stopping:
            raise KeyboardInterrupt
        return keyword_model(asked)

    stopping, model = True, Recording(interrupted)
    with pytest.raises(KeyboardInterrupt):
        predict(model, texts, out)
    (partial,) = tmp_path.iterdir()
    partial.write_text(partial.read_text() + '{"id": 10')
    stopping, model.calls = False, []
    assert predict(model, texts, out) == 1200 and len(model.texts) < 250 and list(tmp_path.iterdir()) == [out]
    assert [json.loads(line)["text"] for line in out.read_text().splitlines()] == texts
