"""End to end on models from the Hub."""

import pytest
import transformers
from toys import records, rows

import unfool
from unfool.cli.demo import MODEL

DATA = rows("A tedious film that wastes a capable cast.", "The jokes are stale and the story drags.")
DATA += rows("A warm and inventive comedy about two sisters.", label="positive")


@pytest.fixture(scope="module")
def victim():
    return unfool.load(MODEL)


@pytest.mark.parametrize("attack", ["deepwordbug", "pwws", "textfooler", "bertattack", "swift"])
def test_successes_fool_a_plain_pipeline(victim, attack):
    broken = [record for record in records(victim, DATA, attack=attack) if record["outcome"] == "broken"]
    answers = transformers.pipeline("text-classification", MODEL)([record["adversarial"] for record in broken])
    assert broken and all(a["label"] != r["label_name"] for a, r in zip(answers, broken, strict=True))


def test_the_default_suite_with_similarity(victim):
    summary = unfool.audit(victim, DATA, measure="similarity").summary
    assert (summary["clean_accuracy"], summary["accuracy_under_attack"]) == (1, 0)
    assert 0 < summary["attacks"]["unicode"]["measures"]["similarity"] <= 1.001


def test_the_shipped_detector_points_at_tampered_words():
    clean = ["The council will vote on the new bridge on Tuesday.", "see u at 8, dont forget the tickets!"]
    tampered = {"The ending was trerible and far too long.": "trerible", "You are such an id1ot.": "id1ot"}
    found = unfool.detect([*clean, *tampered])
    pointed = [[row["text"][start:end] for start, end in row["spans"]] for row in found]
    assert pointed == [[], [], *([word] for word in tampered.values())]
