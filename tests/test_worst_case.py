"""A defense must not be able to flatter itself."""

import random
from dataclasses import replace

import numpy as np
import pytest
from toys import Recording, keyword_model, records, reviews, rows

import unfool
from unfool.attacks.probe import Probe
from unfool.models.victims.classifier import Defense

DATA = rows(*(f"A dull film, take {number}." for number in range(10)))


def erring(per_call):
    rng = random.Random(0)

    def model(texts):
        draws = [rng.random()] * len(texts) if per_call else [rng.random() for _ in texts]
        return [0.9 if draw < 0.1 else 0.1 for draw in draws]

    return model


@pytest.mark.parametrize("per_call", [False, True])
def test_random_errors_are_not_successes(per_call):
    data = rows(*(f"A plain story about river number {number}" for number in range(40)), label=0)
    summary = unfool.audit(erring(per_call), data, attack="deepwordbug", concurrency=4).summary
    assert summary["randomized"] and 0.85 < summary["accuracy_under_attack"] < 0.95
    assert summary["attacks"]["deepwordbug"]["success_rate"] == 0
    assert list(summary["attacks"]["deepwordbug"]["strategies"]) == ["direct", "label-only", "eot"]
    assert 0.5 < summary["resubmission"] < 0.8  # 1 - 0.9 ** 10


def test_more_attacks_do_not_pick_the_unluckiest_draws():
    data = rows(*(f"A plain story, number {number}" for number in range(60)), label=0)
    attacks = ["deepwordbug", "pwws", "unicode", "swift"]
    summary = unfool.audit(erring(False), data, attack=attacks, budget=10, strategy="direct").summary
    assert 0.87 < summary["accuracy_under_attack"] < 0.93


def test_the_papers_protocol_stops_on_luck_and_draws_again():
    data = rows(*(f"A plain long story about green river number {number}" for number in range(60)), label=0)
    found = records(erring(False), data, attack="deepwordbug", protocol="paper")
    reasons = [record["stop_reason"] for record in found]
    assert reasons.count("did_not_hold") > 3 * reasons.count("success")


def test_draws_are_never_merged_and_all_count():
    victim = Recording(erring(False))
    (record,) = records(victim, rows("plain", label=0), attack="deepwordbug", strategy="eot", budget=4)
    assert record["queries"] == 20 and victim.texts.count("[UNK]") == 5


def test_randomness_behind_a_gate_is_noticed():
    rng = random.Random(0)

    def gated(texts):
        return [0.1 if "dull film" in text and text.endswith("take") else rng.random() for text in texts]

    assert unfool.audit(gated, rows("Quite dull film to take", label=0), attack="pwws").summary["randomized"]


def defended(scores, anomaly):
    """The keyword model behind a toy defense."""
    plain = unfool.load(keyword_model)
    defense = Defense(
        "toy", plain, lambda texts, fast=False: np.array([anomaly(t) for t in texts]), 0.5, 2, lambda seed: None, plain
    )
    return replace(plain, exact=scores, fast=scores, randomized=False, defense=defense)


def test_rounded_scores_hide_nothing_and_raise_a_warning():
    plain = unfool.load(keyword_model)
    victim = defended(lambda texts: np.log(plain(texts).round() * 0.8 + 0.1), lambda text: 0.0)
    data = rows(*(f"A dull and awful film, take {number}." for number in range(10)))
    audit = unfool.audit(victim, data, attack="deepwordbug")
    assert audit.summary["accuracy_under_attack"] == 0
    assert {tuple(record["strategies"]) for record in audit.records()} == {("direct", "replay")}
    assert any("undefended" in warning for warning in audit.summary["warnings"])

    summary = unfool.audit(victim, data, attack="deepwordbug", strategy="all").summary
    broken = {name: one["broken"] for name, one in summary["attacks"]["deepwordbug"]["strategies"].items()}
    assert broken == {"direct": 0, "replay": 10, "inner": 10, "detector-aware": 10, "label-only": 10}
    assert any("ignoring the scores" in warning for warning in summary["warnings"])


@pytest.mark.parametrize(("gap", "right_or_flagged"), [("nothing", 1), ("drab", 0)])
def test_a_flagged_success_does_not_end_the_hunt_for_an_unflagged_one(gap, right_or_flagged):
    victim = defended(unfool.load(keyword_model).exact, lambda text: float("dull" not in text and gap not in text))
    own = unfool.Attack(lambda text, word, rng: ["dim", "drab"] if word.text == "dull" else [])
    summary = unfool.audit(victim, DATA, attack={"own": own}).summary
    assert (summary["accuracy_under_attack"], summary["right_or_flagged"]) == (0, right_or_flagged)
    assert summary["defense"]["clean_flagged"] == 0


def test_replay_pushes_past_the_first_flip():
    """The defense undoes any wrong answer that is not confident."""
    plain = unfool.load(keyword_model)

    def sceptical(texts):
        return np.log([[0.1, 0.9] if p > 0.95 else [0.9, 0.1] for p in plain(texts)[:, 1]])

    own = unfool.Attack(lambda text, word, rng: ["plain"] if word.text == "dull" else [])
    data = rows("dull dull dull, but great and superb")
    (record,) = records(defended(sceptical, lambda text: 0.0), data, attack={"own": own}, strategy="replay")
    assert record["adversarial"] == "plain plain plain, but great and superb"


def test_a_row_that_falls_to_the_first_strategy_counts_in_its_figures():
    victim = defended(unfool.load(keyword_model).exact, lambda text: 0)
    direct = unfool.audit(victim, DATA, attack="deepwordbug").summary["attacks"]["deepwordbug"]["strategies"]["direct"]
    assert direct["rows"] == direct["broken"] == len(DATA)


def test_swift_uses_the_gradients_behind_a_defense(hardened, monkeypatch):
    asked, slopes = [], Probe.slopes
    monkeypatch.setattr(Probe, "slopes", lambda probe, *given: asked.append(probe.victim) or slopes(probe, *given))
    model = unfool.load(hardened)
    unfool.audit(model, reviews(2), attack="swift", strategy=["direct", "replay"], budget=20)
    assert set(asked) == {model.defense.undefended}


def test_a_defense_is_timed_before_it_has_seen_the_rows(hardened, monkeypatch):
    model, seen = unfool.load(hardened), []
    watched = replace(model, fast=lambda texts: seen.extend(texts) or model.fast(texts))
    monkeypatch.setattr("unfool.evaluation.defense_cost.seconds_per_text", lambda *_: 1.0 + len(seen))
    audit = unfool.audit(watched, reviews(2), attack="unicode", strategy="direct")
    assert seen and audit.summary["defense"]["seconds_per_text"] == 1
