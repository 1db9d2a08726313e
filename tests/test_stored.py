"""What an earlier release stored must still open. Add a sample for each new format; never change an old one."""

import json
import shutil
from pathlib import Path

import pytest

import unfool
from unfool.api.auditing import report
from unfool.defenses.folder import load_parts
from unfool.defenses.parts import Guarding

STORED = Path(__file__).parent / "stored"


def test_hardened_format_1():
    model, texts = unfool.load(STORED / "hardened-1"), ["The film was really dull"]
    assert model.labels == ("negative", "positive") and model.defense.threshold == pytest.approx(0.4757, abs=1e-4)
    assert model(texts)[0].tolist() == pytest.approx([0.997, 0.003], abs=2e-3)


def test_hardened_format_2():
    model = unfool.load(STORED / "hardened-2")
    assert model.defense.name == "guard" and model.defense.threshold == pytest.approx(0.4757, abs=1e-4)
    assert model.defense.inner(["It is a lovley story"])[0].tolist() == pytest.approx([0.005, 0.995], abs=2e-3)
    assert load_parts(STORED / "hardened-2").guarding == Guarding(pytest.approx(5.237, abs=1e-3), 0, [], ["flim"])


def test_detector_format_1():
    texts = ["The film was really dull", "The flim was really dull"]
    clean, attacked = unfool.detect(texts, STORED / "hardened-1" / "detector")
    assert [clean["anomaly"], attacked["anomaly"]] == pytest.approx([0.009, 0.853], abs=0.02)
    assert (clean["spans"], attacked["spans"]) == ([], [[4, 8]])


def test_audit_format_1(tmp_path):
    stored = json.loads((STORED / "audit-1" / "summary.json").read_text())
    audit = report(shutil.copytree(STORED / "audit-1", tmp_path / "run"))
    assert len(list(audit.records())) == 4
    assert all(audit.summary[name] == stored[name] for name in ("clean_accuracy", "accuracy_under_attack", "classes"))
