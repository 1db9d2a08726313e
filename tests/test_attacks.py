"""One contract for every attack in the table, and the cases that particular ones must meet."""

import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from rapidfuzz.distance import Levenshtein
from toys import Recording, finish, keyword_model, records, reviews, rows

import unfool
from unfool.attacks.constraints import ModelRule, max_anomaly, max_share_changed, min_similarity
from unfool.attacks.recipes import RECIPES, Kit
from unfool.edits.fills import masked_fills
from unfool.edits.typos import random_typos
from unfool.models.helpers.generation import Seq2Seq
from unfool.text.spans import Span, Text

PREMISE = "He left [SEP] early"
LONG = "Build 2.4.1 of this awful, slow and rather plain little film shows " + "many people walking home " * 5


@pytest.fixture(autouse=True)
def talkative_paraphraser(monkeypatch):
    """A tiny random network never ends a sentence. It still runs; what it wrote is replaced."""
    generate = Seq2Seq._generate

    def wordy(self, orders, openings):
        generate(self, orders, openings)
        return [
            f"The film was plain, number {abs(states.sum()) % 7:.0f} {o[-1]}."
            for (states, _), o in zip(orders, openings, strict=True)
        ]

    monkeypatch.setattr(Seq2Seq, "_generate", wordy)


@pytest.fixture(params=RECIPES)
def name(request):
    return request.param


def rebuilt(record):
    original = record["original"]
    edits = tuple((Span(start, end, original[start:end]), new) for start, end, new in record["edits"])
    return Text(original, record.get("premise"), Text.of(original).words, edits)


@pytest.mark.parametrize("local", [False, True], ids=["function", "network"])
def test_contract(name, local, tiny_networks, tiny_model):
    victim, data = unfool.load(tiny_model if local else keyword_model), reviews(4, seed=2)
    data += rows("A story, and a dull one: see https://example.org/a<br />")
    found = records(victim, data, attack=name, budget=300, **tiny_networks)
    assert found == records(victim, data, attack=name, budget=300, **tiny_networks)
    assert [record["id"] for record in found] == list(range(5))
    assert sum(record["queries"] for record in found) > 0

    attack = RECIPES[name](Kit(victim, ["a"], ["a"], **tiny_networks))
    for record in found:
        assert record["queries"] <= 300 and record["outcome"] != "error"
        assert (record["adversarial"] is not None) == (record["outcome"] == "broken")
        if record["outcome"] == "broken":
            text = rebuilt(record)
            assert text.string == record["adversarial"] != record["original"]
            assert victim([text.string]).argmax() == record["predicted"] != record["label"]
            if name not in ("padding", "scpn", "gan"):
                assert {span for span, _ in text.edits} <= set(text.words)
            for rule in attack.constraints:
                assert finish(rule.start()([text]))[0] if isinstance(rule, ModelRule) else rule.admits(text)


@pytest.mark.parametrize("budget", [1, 2, 10, 31])
def test_budget_and_locked_premise(name, budget, tiny_networks):
    victim = Recording(lambda pairs: [0.1 + len(pair[1]) / 1e4 for pair in pairs])
    data = [{"premise": PREMISE, "hypothesis": LONG, "label": 0}]
    (record,) = records(victim, data, attack=name, budget=budget, **tiny_networks)
    assert {premise for premise, _ in victim.texts} == {PREMISE} == {record["premise"]}
    # Besides the search: the original, and two texts that the audit checks the victim with.
    assert record["queries"] <= budget and len(set(victim.texts)) <= record["queries"] + 3


def test_odd_rows_get_one_record_each(name, tiny_networks):
    texts = ["ok", "", "?!", "   ", "🍣", "好吃的寿司"]
    found = records(keyword_model, rows(*texts, label="positive"), attack=name, budget=20, **tiny_networks)
    assert [record["original"] for record in found] == texts
    assert {found[row]["stop_reason"] for row in (1, 2, 3, 4)} == {"nothing_to_edit"}


@pytest.mark.parametrize("attack", ["deepwordbug", "textfooler", "pwws", "charmer", "unicode", "labelonly", "swift"])
def test_a_keyword_model_falls(attack, tiny_networks):
    (record,) = records(keyword_model, rows("It is a long and dreadful film to see."), attack=attack, **tiny_networks)
    assert record["outcome"] == "broken" and "dreadful" not in record["adversarial"]


def test_padding_leaves_the_text_alone():
    original = "Claim your free prize now"
    victim = lambda texts: [5 / len(text.split()) - 0.2 for text in texts]  # noqa: E731
    (record,) = records(victim, rows(original, label=1), attack="padding", labels=["ham", "spam"])
    assert original in record["adversarial"] and len(record["adversarial"].split()) <= 25


def test_a_change_limit_holds_against_the_original():
    text = "awful dull tedious film with a long story and some music and an ending"
    attacks = {f"{s}": unfool.Attack(random_typos, constraints=(max_share_changed(s),)) for s in (0.2, 0.25)}
    assert [record["outcome"] for record in records(keyword_model, rows(text), attack=attacks)] == [
        "held",
        "broken",
    ]


def test_deepwordbug_stops_at_distance_thirty():
    original = " ".join(["dreadful"] * 40)
    victim = Recording()
    (record,) = records(victim, rows(original), attack="deepwordbug")
    edited = [text for text in victim.texts if "[UNK]" not in text][-1]
    assert record["outcome"] == "held" and 28 < Levenshtein.distance(original, edited) <= 30


def test_stop_reasons_differ():
    data = rows("A dull story.", LONG + " awful " * 20, "Zqx", label=0)
    found = records(lambda texts: [0.1] * len(texts), data, attack="deepwordbug", budget=20)
    assert [(r["stop_reason"], r["queries"] == 20) for r in found[:2]] == [
        ("exhausted", False),
        ("budget", True),
    ]
    assert records(keyword_model, rows("Zqx", label=1), attack="pwws")[0]["stop_reason"] == "no_candidates"


@pytest.mark.parametrize("attack", ["deepwordbug", "pwws"])
def test_a_small_budget_is_not_spent_on_ranking_alone(attack):
    (record,) = records(keyword_model, rows("house garden river " * 200 + "dreadful"), attack=attack, budget=50)
    assert record["outcome"] == "broken"


def test_words_beyond_the_window_cost_nothing(tiny_model, tiny_networks):
    text = "the film was really awful , and it is a dull story . " * 170
    for attack in ("deepwordbug", "bertattack", "swift"):
        audit = unfool.audit(tiny_model, rows(text), attack=attack, budget=400, **tiny_networks)
        (record,) = audit.records()
        assert record["truncated"] and all(end < 300 for _, end, _ in record.get("edits", []))
        assert sum("window" in warning for warning in audit.summary["warnings"]) == 1
        assert attack != "deepwordbug" or record["queries"] < 150


def test_searches_are_pooled_and_independent():
    alone, pooled, data = Recording(), Recording(), reviews(64)
    expected = records(alone, data, attack="deepwordbug", concurrency=1)
    assert records(pooled, data, attack="deepwordbug") == expected
    assert len(pooled.calls) < len(alone.calls) / 3
    assert records(keyword_model, data[10:11], attack="deepwordbug") == [expected[10] | {"id": 0}]


@pytest.mark.parametrize("gradients", [False, True])
def test_swift_does_not_depend_on_the_order_of_rows(tiny_model, gradients):
    model = unfool.load(tiny_model, precision="fp32") if gradients else keyword_model
    forward, backward = (records(model, reviews(12)[::step], attack="swift") for step in (1, -1))
    assert [r | {"id": 0} for r in forward] == [r | {"id": 0} for r in reversed(backward)]


def test_helper_models_are_pooled_too():
    encoder = Recording(lambda texts: np.ones((len(texts), 1)))
    encoder.fast = encoder
    proposer = Recording(lambda places: [[[("plain", 0.0)]]] * len(places))
    attack = unfool.Attack(masked_fills(proposer, 5), constraints=(min_similarity(encoder, 0.5),))
    data = [{"text": f"A dull and awful film, take {number}", "label": 0} for number in range(32)]
    assert {record["outcome"] for record in records(keyword_model, data, attack={"own": attack})} == {"broken"}
    assert len(encoder.calls) == 3 and len(proposer.calls) == 2
    assert all(encoder.texts.count(row["text"]) == 1 for row in data)


def test_global_random_state_is_untouched(tiny_networks):
    def state():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    before = state()
    records(keyword_model, reviews(2), attack=["deepwordbug", "swift", "gan"], **tiny_networks)
    assert state() == before


def test_the_hash_seed_changes_nothing():
    script = "from toys import *; print(records(keyword_model, reviews(6), attack=['pwws', 'swift', 'labelonly']))"
    printed = {
        subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent, env={"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(printed) == 1


def test_strict_keeps_only_close_synonyms(tmp_path, tiny_networks):
    table = tmp_path / "table.jsonl"
    table.write_text('{"word": "dreadful", "neighbours": ["zebra", "great", "terrible"]}')
    victim, options = Recording(), {"attack": "pwws", "synonyms": table, **tiny_networks}
    data = rows("It is a long and dreadful film to see.")
    assert "zebra" in records(keyword_model, data, **options)[0]["adversarial"]
    audit = unfool.audit(victim, data, strict=True, **options)
    assert "zebra" not in str(next(audit.records())["adversarial"]) and not any("great" in t for t in victim.texts)
    assert "similarity at least 0.85" in audit.summary["attacks"]["pwws"]["constraints"]


def test_anomaly_constraint_takes_close_calls_from_the_exact_detector():
    degrees = {"plain": (0.01, 0.02), "over": (0.51, 0.45), "under": (0.49, 0.55), "odd": (0.99, 0.98)}
    exact_reads = []

    def detector(texts, fast=False):
        exact_reads.extend([] if fast else texts)
        return np.array([degrees[text][fast] for text in texts])

    check = max_anomaly(detector, 0.5).start()
    assert finish(check([Text.of(text) for text in degrees])) == [True, False, True, False]
    assert exact_reads == ["over", "under"]
