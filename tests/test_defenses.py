import shutil
from itertools import product
from random import Random

import numpy as np
import pytest
from toys import keyword_model, reviews

import unfool
from unfool.defenses.detector import Scan, Tuning
from unfool.defenses.parts import Design, Parts
from unfool.defenses.randomizers import METHODS
from unfool.defenses.recipes import DEFENSES, disp, safer, universal
from unfool.defenses.smoothing import Smoothing
from unfool.text.spans import Text
from unfool.text.spelling import Speller

DESIGNS = [(defense, "synonyms") for defense in DEFENSES]
DESIGNS += [(defense, method) for defense in ("universal", "randomize") for method in list(METHODS)[1:]]


@pytest.mark.parametrize(("defense", "method"), DESIGNS)
def test_every_defense_saves_loads_predicts_and_is_audited(
    defense, method, tiny_model, tiny_detector, tiny_networks, tmp_path
):
    borrowed = {"masked_lm": "masked_lm", "translator": "paraphraser", "sentence_encoder": "sentence_encoder"}
    helpers = {role: shutil.copytree(tiny_networks[name], tmp_path / "own" / role) for role, name in borrowed.items()}
    options = {"method": method, "attack": "deepwordbug", "attack_rows": 10, "detector": tiny_detector} | helpers
    options |= {"check_rows": 0}
    unfool.harden(tiny_model, reviews(20), tmp_path / "built", defense, **options)
    shutil.rmtree(tmp_path / "own")
    model = unfool.load((tmp_path / "built").rename(tmp_path / "moved"))

    data = reviews(30, seed=9)
    model.defense.reseed(0)
    answers = model([row["text"] for row in data]).argmax(1)
    assert np.mean([model.labels[answer] == row["label"] for answer, row in zip(answers, data, strict=True)]) >= 0.7
    odd = ["", "?!", "dlul " * 300, ("a premise stays", "the flim was dull")]
    np.testing.assert_allclose(model(odd).sum(1), 1, atol=1e-6)
    protocol = "worst-case" if method == "synonyms" else "paper"
    summary = unfool.audit(model, data[:3], attack="deepwordbug", budget=8, protocol=protocol).summary
    assert summary["defense"]["name"] == defense and summary["attacks"]["deepwordbug"]["mean_queries"] > 0
    assert ("certified_accuracy" in summary["defense"]) == (defense == "safer")


class Detector:
    """Flags texts that hold `dreadflu`."""

    tuning = Tuning()

    def __call__(self, texts, fast=False):
        return np.array([float("dreadflu" in text) for text in texts])


def watched(function=keyword_model):
    seen = []
    model = unfool.load(lambda texts: seen.extend(texts) or function(texts))
    seen.clear()
    return model, seen


def test_universal_repairs_only_flagged_texts_and_draws_for_each():
    inner, seen = watched()
    model = universal(Parts(Design("universal"), inner, Detector(), Speller({})))
    model(["a tedious flim"] * 20 + ["a dreadflu and enormous movie"] * 40)
    assert seen[0] == "a tedious flim" and len(seen) > 3
    assert not any("dreadflu" in text for text in seen) and any("dreadful" in text for text in seen)


def test_disp_restores_only_the_words_pointed_at():
    class Pointer(Detector):
        def scan(self, texts, fast):
            return [Scan(9, [(4, 8, 0.9), (13, 20, 0.1), (21, 29, 0.9)], 1)]

    class Helpers:
        def fills(self):
            return lambda places: [[[("table", -1), ("dull", -2), ("movie", -3)]] for _ in places]

    inner, seen = watched()
    disp(Parts(Design("disp"), inner, Pointer(), Speller({}), Helpers()))(["The flim was raelly, tiresome."])
    assert seen == ["The film was raelly, dull."]


CHAIN = {"aa": ["bb"], "bb": ["cc"], "cc": ["dd"], "dd": ["ee"], "ee": ["ff"], "xx": ["yy"]}
VOCABULARY = ["aa", "bb", "cc", "dd", "ee", "ff", "xx", "yy"]


def test_safers_certificate_by_brute_force():
    """For random classifiers over every two-word text, no swap of a certified text changes the vote."""
    smoothing, rng = Smoothing(CHAIN, largest_set=5), Random(0)
    texts = list(product(VOCABULARY, repeat=2))
    certified = refused = broken = 0
    for share in [0.5, 0.7, 0.8, 0.9, 0.95] * 4:
        is_right = {words: rng.random() < share for words in texts}
        support = {
            words: np.mean([is_right[d] for d in product(*map(smoothing.perturbations, words))]) for words in texts
        }
        for words in texts:
            text = Text.of(" ".join(words))
            worst = min(support[swapped] for swapped in product(*([word, *smoothing.synonyms[word]] for word in words)))
            assert worst >= support[words] - (1 - smoothing.overlap(text)) - 1e-9

            def right_draws(count, text=text, is_right=is_right):
                return np.array([is_right[tuple(smoothing.draw(text, rng).string.split())] for _ in range(count)])

            holds = smoothing.certifies(text, right_draws)
            certified, refused, broken = certified + holds, refused + (worst <= 0.5), broken + (holds and worst <= 0.5)
    assert certified > 300 and refused > 100 and broken <= 0.01 * refused


def test_safer_answers_by_the_vote_and_not_by_confidence():
    def sure_of_one_word(texts):
        return [[0.0, 1.0] if text == "aa" else [0.51, 0.49] for text in texts]

    parts = Parts(Design("safer", votes=101), unfool.load(sure_of_one_word), Detector(), Speller({}), table=CHAIN)
    parts.rng.seed(0)
    assert safer(parts)(["aa"]).argmax() == 0
