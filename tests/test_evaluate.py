import numpy as np
import pytest
from toys import keyword_model, reviews

import unfool
from unfool import UnfoolError
from unfool.api.evaluating import logic
from unfool.evaluation.statistics import paired_difference

CLASSES = ["entailment", "neutral", "contradiction"]


def test_two_models_are_compared_row_by_row_and_by_category():
    data = [row | {"Category": row["label"][:3]} for row in reviews(40)] + [{"text": "x", "label": ""}]

    def cheerful(texts):
        return [{"negative": 0.1, "positive": 0.9}] * len(texts)

    (found,) = unfool.evaluate(keyword_model, data, against=cheerful)
    assert (found["examples"], found["accuracy"], found["against"]["accuracy"], found["unlabelled"]) == (40, 1, 0.5, 1)
    assert found["difference"]["accuracy"]["p_value"] == pytest.approx(2 / 2**20)
    gaps = {name: part["difference"]["accuracy"] for name, part in found["categories"].items()}
    assert [(gap["mean"], gap["beyond_noise"]) for gap in (gaps["neg"], gaps["pos"])] == [(1, True), (0, False)]


def test_a_difference_in_f1_gets_a_t_test():
    gap = paired_difference(np.array([0.5, 0.7, 0.9]), np.array([0.4, 0.5, 0.6]))
    assert (gap["mean"], gap["p_value"], gap["beyond_noise"]) == (
        pytest.approx(0.2),
        pytest.approx(0.0742, abs=1e-4),
        False,
    )


def by_overlap(pairs):
    """Keeps every rule: a premise entails what has only its words."""
    return [
        [0.8, 0.1, 0.1] if set(b.strip(".").split()) <= set(a.strip(".").split()) else [0.1, 0.8, 0.1] for a, b in pairs
    ]


def upset_by_a_word(pairs):
    return [[0.1, 0.1, 0.8] if "movie" in b else row for (_, b), row in zip(pairs, by_overlap(pairs), strict=True)]


def test_the_rules_of_logic_are_checked_and_searched():
    data = [{"premise": "a man watches a film at home", "hypothesis": "a man watches a film"}]
    data += [{"premise": "a dog barks", "hypothesis": "a movie ends"}]

    def shares(model, name):
        return [rule[name] for rule in logic(model, data, attack="pwws", labels=CLASSES)]

    assert shares(by_overlap, "broken_after_edits") == [0] * 5
    assert shares(upset_by_a_word, "broken") == [0.5, 0.5, 0, 0, 0]
    with pytest.raises(UnfoolError, match="--labels entailment"):
        logic(by_overlap, data)


def test_the_search_finds_the_edit_that_breaks_a_rule():
    def model(pairs):
        return [[0.1, 0.1, 0.8] if "movie" in b else [0.8, 0.1, 0.1] for _, b in pairs]

    first, *_ = logic(model, [{"premise": "it ends", "hypothesis": "a film ends"}], attack="pwws", labels=CLASSES)
    assert (first["broken"], first["broken_after_edits"], first["edited_cases"][0]["B"]) == (0, 1, "a movie ends")
