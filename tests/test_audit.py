import json
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from toys import Recording, keyword_model, records, reviews, rows

import unfool
from unfool import UnfoolError
from unfool.evaluation.run_folder import RunFolder
from unfool.evaluation.statistics import paired_p_value, rate

BREAKABLE, STURDY, WRONG = "A dull film.", "awful " * 40, "A great film."


def test_rates(tmp_path):
    data = rows(*[WRONG] * 2, *[BREAKABLE] * 6, *[STURDY] * 2) + rows("no label", label="")
    unfool.audit(keyword_model, data, tmp_path, "deepwordbug")
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["examples"], summary["unlabelled"]) == (10, 1)
    assert (summary["clean_accuracy"], summary["accuracy_under_attack"]) == (0.8, 0.2)
    assert summary["attacks"]["deepwordbug"]["success_rate"] == 0.75
    assert summary["attacks"]["deepwordbug"]["seconds"] > 0


def test_success_is_undefined_when_every_row_is_wrong():
    assert unfool.audit(keyword_model, rows(WRONG), attack="pwws").summary["attacks"]["pwws"]["success_rate"] is None


def test_statistics_against_known_values():
    assert rate("r", [1] * 8 + [0] * 2)["r_interval"] == pytest.approx([0.4902, 0.9433], abs=1e-4)
    assert paired_p_value([0] * 6 + [1], [1] * 7) == pytest.approx(2 / 64)


def test_a_row_that_makes_the_victim_raise_spoils_no_other():
    def fussy(texts):
        assert not any("boom" in text for text in texts)
        return keyword_model(texts)

    audit = unfool.audit(fussy, reviews(6) + rows("dull boom"), attack="deepwordbug")
    *others, failed = audit.records()
    assert others == records(keyword_model, reviews(6), attack="deepwordbug")
    assert (failed["outcome"], failed["accuracy"]) == ("error", 0)
    assert any("error" in warning for warning in audit.summary["warnings"])


def test_a_victim_that_breaks_down_stops_the_run_and_it_resumes(tmp_path):
    calls, data = count(), reviews(60)

    def mortal(texts):
        assert next(calls) < 120
        return keyword_model(texts)

    with pytest.raises(UnfoolError, match="errors in a row"):
        unfool.audit(mortal, data, tmp_path, "deepwordbug", concurrency=2)
    assert "broken" in {record["outcome"] for record in RunFolder(tmp_path).records()}
    assert records(keyword_model, data, tmp_path, "deepwordbug") == records(keyword_model, data, attack="deepwordbug")


def test_resume_after_a_torn_line(tmp_path):
    data, results = reviews(6), tmp_path / "results.jsonl"
    unfool.audit(keyword_model, data, tmp_path, "deepwordbug")
    whole = results.read_text()
    lines = whole.splitlines(keepends=True)
    results.write_text(lines[0] + lines[1] + lines[3] + lines[2][:30])
    victim = Recording()
    unfool.audit(victim, data, tmp_path, "deepwordbug")
    assert results.read_text() == whole
    assert json.loads(lines[0])["adversarial"] not in victim.texts

    for change, message in [({"seed": 1}, "seed was 0"), ({"data": data[:5]}, "fingerprint")]:
        with pytest.raises(UnfoolError, match=message):
            unfool.audit(**{"model": keyword_model, "data": data, "out": tmp_path, "attack": "deepwordbug"} | change)
    with pytest.raises(UnfoolError, match="model_fingerprint"):
        unfool.audit(lambda texts: keyword_model([t[:9] for t in texts]), data, tmp_path, "deepwordbug")
    assert results.read_text() == whole
    assert records(keyword_model, data, tmp_path, "deepwordbug", seed=1, overwrite=True)[0] != json.loads(lines[0])


def test_the_header_is_enough_to_run_again(tmp_path):
    first = records(keyword_model, reviews(9), tmp_path, "deepwordbug", limit=4, seed=5)
    settings = json.loads((tmp_path / "run.json").read_text())["settings"]
    for derived in ("suite", "precision", "model_fingerprint", "data_fingerprint"):
        del settings[derived]
    assert records(keyword_model, reviews(9), **settings) == first


def test_two_audits_cannot_share_a_folder(tmp_path):
    with RunFolder(tmp_path).locked(), pytest.raises(UnfoolError, match="Another audit"):
        unfool.audit(keyword_model, reviews(2), tmp_path, "pwws")


def test_a_flip_in_the_fast_model_alone_is_no_success():
    sturdy = unfool.load(lambda texts: [0.1] * len(texts))
    fooled = replace(sturdy, fast=lambda texts: np.log([[0.1, 0.9]] * len(texts)))
    assert records(fooled, rows(BREAKABLE, label=0), attack="deepwordbug")[0]["outcome"] == "held"


def test_an_endless_search_times_out(monkeypatch):
    clock = [0]
    monkeypatch.setattr("time.monotonic", lambda: clock[0])

    def search(text, probe, source):
        while "forever" in text.original:
            clock[0] += 1
            yield from probe.attempt([])
        yield from probe.attempt([text.rewrite("A plain film.")])

    data = rows(*[BREAKABLE] * 5, "dull forever")
    found = records(keyword_model, data, attack={"own": unfool.Attack(search=search)}, timeout=50, concurrency=1)
    assert [(r["outcome"], r["stop_reason"]) for r in found] == [("broken", "success")] * 5 + [("error", "timeout")]


def test_the_suite_passes_on_only_the_rows_still_standing(tiny_networks):
    def by_length(texts):
        return [0.9 if "\u200b" in text and "first" in text else 0.1 + len(text) / 1e4 for text in texts]

    data = rows("the first long story", "the second long story", label=0) + rows("wrong", label=1)
    audit = unfool.audit(by_length, data, **tiny_networks)
    assert [(r["attack"], r["id"]) for r in audit.records()][2:] == [
        ("unicode", 2),
        ("swift", 1),
        ("textfooler", 1),
        ("bae", 1),
    ]
    assert [attack["over"] for attack in audit.summary["attacks"].values()] == ["all rows"] + [
        "rows still standing"
    ] * 3
    assert audit.summary["accuracy_under_attack"] == pytest.approx(1 / 3)


def test_one_class_and_the_owners_threshold():
    data = rows("A great film.", "A superb and lovely film.", label="positive") + rows(BREAKABLE)
    summary = unfool.audit(keyword_model, data, attack="deepwordbug", only_class="POSITIVE").summary
    assert summary["attacks"]["deepwordbug"]["attacked"] == 2 and summary["accuracy_under_attack"] == 1
    # The scores are 0.92 and 0.99, and fall to 0.62 without the keywords.
    audit = unfool.audit(keyword_model, data, attack="deepwordbug", only_class="positive", threshold=0.95)
    assert [record["outcome"] for record in audit.records()] == ["misclassified", "broken", "held"]
    positive = audit.summary["classes"]["positive"]
    assert (positive["clean_recall"], positive["recall_under_attack"]) == (0.5, 0)


def test_a_targeted_attack_goes_past_other_classes():
    def three(texts):
        return [[4.0 * ("alpha" in t), 3.0 * ("bravo" in t), 2.0] for t in texts]

    data = rows("alpha bravo", label=0)
    outcomes = [records(three, data, attack="deepwordbug", **options)[0] for options in ({}, {"target": 2})]
    assert [(record["predicted"], len(record["edits"])) for record in outcomes] == [(1, 1), (2, 2)]


def test_warnings_about_a_weak_run():
    def warnings(*args, **options):
        return " ".join(unfool.audit(keyword_model, *args, **options).summary["warnings"])

    assert "upper bound" in warnings(reviews(6), attack="deepwordbug", budget=1)
    assert "1 text(s) had nothing to edit" in warnings(rows("🍣", "fine", label=1), attack="deepwordbug")
    assert "tested nothing" in warnings(rows("Zqx", label=1), attack="pwws")
    assert "below chance" in warnings(rows(*[WRONG] * 9), attack="pwws")


def test_measures_on_a_finished_run(tmp_path):
    def shout(text, word, rng):
        return ["dulll"] if word.text == "dull" else []

    own = {"own": unfool.Attack(shout)}
    unfool.audit(keyword_model, rows("It is a dull film."), tmp_path, own)
    (record,) = records(keyword_model, rows("It is a dull film."), tmp_path, own, measure="grammar")
    expected = {"perturbation_rate": 0.2, "levenshtein": 1, "jaccard": 4 / 6, "added_grammar_errors": 1}
    assert record["measures"] == pytest.approx(expected)


def test_users_text_stays_text_in_the_page(tmp_path):
    unfool.audit(keyword_model, rows("<script>alert(1)</script> dull \x1b[2J"), tmp_path, "unicode")
    page = (tmp_path / "report.html").read_text()
    assert r"\u003cscript\u003e" in page and "U+001B" in page
    assert "<script>alert" not in page and "\x1b" not in page and "\u200b" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attack": "textfoler"}, "Unknown attack 'textfoler'.*textfooler"),
        ({"limit": 0}, "--limit"),
        ({"limt": 3}, "Unknown option 'limt'"),
        ({"threshold": 50}, "between 0 and 1"),
        ({"only_class": "spam"}, "none of the model's classes"),
        ({"attack": "pwws", "strategy": "replay"}, "No strategy"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(UnfoolError, match=message):
        unfool.audit(keyword_model, reviews(2), **options)
