from itertools import count

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from toys import keyword_model, records, reviews, rows

import unfool
from unfool import UnfoolError


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (0.9, [0.1, 0.9]),
        ([0.9], [0.1, 0.9]),
        (-2.0, [0.88, 0.12]),
        ([-2.0], [0.88, 0.12]),
        ([0.2, 0.8], [0.2, 0.8]),
        ([3.0, 1.0], [0.88, 0.12]),
        (1, [0, 1]),
    ],
)
def test_kinds_of_answer(answer, expected):
    model = unfool.load(lambda texts: np.array([answer] * len(texts)))
    np.testing.assert_allclose(model(["a", "b"]), [expected] * 2, atol=0.005)


def test_dictionaries_are_matched_by_name():
    turn = count()
    model = unfool.load(lambda texts: [dict([("pos", 0.8), ("neg", 0.2)][:: (-1) ** next(turn)]) for _ in texts])
    assert model.labels == ("neg", "pos")
    np.testing.assert_allclose(model(["a", "b"]), [[0.2, 0.8]] * 2)


def test_scikit_learn():
    data = reviews(20)
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression())
    pipeline.fit([row["text"] for row in data], [row["label"] for row in data])
    summary = unfool.audit(pipeline, data, attack="deepwordbug").summary
    assert list(summary["classes"]) == ["negative", "positive"]
    assert summary["accuracy_under_attack"] < summary["clean_accuracy"]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda texts: [[0.5, 0.5]] * 3, "3 rows for 1 text"),
        (lambda texts: [[float("nan"), 0.5]] * len(texts), "nan"),
        (lambda texts: [[0.9, 0.8, 0.1]] * len(texts), "multi-label"),
        (lambda texts: None, "None for 1 text"),
        (lambda texts: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_faulty_victim_stops_before_any_attack(tmp_path, function, message):
    with pytest.raises(UnfoolError, match=message):
        unfool.audit(function, rows("dull", label=0), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_constant_victim_gets_no_clean_bill():
    summary = unfool.audit(lambda texts: [0.9] * len(texts), rows("dull film", label=1), attack="pwws").summary
    assert any("looks constant" in warning for warning in summary["warnings"])


def test_a_victim_with_labels_only():
    def labeller(texts):
        return [max(scores, key=scores.get) for scores in keyword_model(texts)]

    assert "broken" in {record["outcome"] for record in records(labeller, reviews(4), attack="labelonly")}
    assert list(unfool.audit(labeller, reviews(4)).summary["attacks"]) == ["unicode", "labelonly"]
    with pytest.raises(UnfoolError, match="labels only"):
        unfool.audit(labeller, reviews(4), attack="pwws")


def test_a_lone_string_is_refused():
    with pytest.raises(UnfoolError, match="list of texts"):
        unfool.load(keyword_model)("dull")


def test_one_label_of_independent_scores_and_its_threshold():
    def moderation(texts):
        return [{"toxic": one["negative"], "spam": 0.8, "threat": 0.9} for one in keyword_model(texts)]

    assert unfool.load(moderation, for_label="Toxic")(["dull"])[0, 1] == pytest.approx(0.8176, abs=1e-4)
    in_order = unfool.load(lambda texts: [[0.9, 0.8, 0.1]] * len(texts), ["a", "b", "c"], for_label="b")
    assert in_order.labels == ("not b", "b") and in_order(["x"])[0] == pytest.approx([0.2, 0.8])
    data = [{"text": "dull awful film", "label": 1}]
    (record,) = unfool.audit(moderation, data, attack="deepwordbug", for_label="toxic", threshold=0.9).records()
    assert len(record["edits"]) == 1  # at 0.5, both words would have to go


def test_a_scikit_learn_model_with_margins_only():
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    texts, labels = ["dull film", "great film"], ["bad", "good"]
    model = unfool.load(make_pipeline(TfidfVectorizer(), LinearSVC()).fit(texts, labels))
    assert [model.labels[at] for at in model(texts).argmax(1)] == labels
