from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from conftest import save_tiny
from toys import keyword_model, rows

import unfool
from unfool.models.engine.network import fill_batches
from unfool.models.engine.precision import Int8Linear, default_device, supports_int8

TEXTS = [
    "the film is great",
    "dull",
    "",
    "a really tedious story with a clumsy ending " * 30,
    "it was not awful!",
]
PACKED = ["Bert", "DistilBert", "Roberta", "XLMRoberta"]
needs_int8 = pytest.mark.skipif(not supports_int8(torch.device("cpu")) or torch.cuda.is_available(), reason="no int8")


def network(tmp_path, family="Bert", **settings):
    extra = {"hidden_dim": 64} if family == "DistilBert" else {}
    return save_tiny(tmp_path, f"{family}ForSequenceClassification", initializer_range=0.2, **extra | settings)


@pytest.mark.parametrize("family", [*PACKED, "Electra", "GPT2"])
def test_every_path_agrees_with_a_plain_pipeline(tmp_path, family):
    folder = network(tmp_path, family)
    answers = transformers.pipeline("text-classification", folder)(TEXTS, top_k=None, truncation=True)
    expected = [[entry["score"] for entry in sorted(row, key=lambda e: e["label"])] for row in answers]
    np.testing.assert_allclose(unfool.load(folder)(TEXTS), expected, atol=1e-4)
    for precision, tolerance in [("fp32", 1e-4), ("auto", 0.05), ("bf16", 0.05)]:
        fast = np.exp(unfool.load(folder, precision=precision).fast(TEXTS))
        np.testing.assert_allclose(fast, expected, atol=tolerance)


def test_pairs_reach_the_fast_path_as_two_fields(tmp_path):
    model, pairs = (
        unfool.load(network(tmp_path), precision="fp32"),
        [("the film", "is great"), ("a", "dull story")],
    )
    np.testing.assert_allclose(model.fast(pairs), model.exact(pairs), atol=1e-4)
    assert not np.allclose(model([pairs[0]]), model(["the film is great"]), atol=1e-4)


def test_an_answer_does_not_depend_on_its_batch(tmp_path):
    model = unfool.load(network(tmp_path))
    np.testing.assert_allclose(model.fast(TEXTS), np.vstack([model.fast([text]) for text in TEXTS]), atol=2e-2)


def test_drafts_are_right_when_nothing_is_stale_and_keep_their_order(tmp_path):
    model = unfool.load(network(tmp_path))
    one, other = "the film is great and the music is dull", "a clever story"
    pairs = [(one, one), (other, "this dull cast"), (other, other), (one, "it")]
    for draft in model.drafts:
        np.testing.assert_allclose(draft(pairs), model.fast([edited for _, edited in pairs]), atol=2e-2)


def test_close_drafts_follow_an_edit(tiny_model):
    model, base = unfool.load(tiny_model), "the film was really awful, and it is a fine story."
    edited = [base.replace("awful", word) for word in ("great", "dull")]
    assert model.drafts.close([(base, text) for text in edited]).argmax(1).tolist() == model(edited).argmax(1).tolist()


@needs_int8
def test_int8_bears_an_outlying_channel():
    generator = torch.Generator().manual_seed(0)
    weight, rows = torch.randn(48, 64, generator=generator), torch.randn(200, 64, generator=generator)
    rows[:, 3] += 100
    error = Int8Linear(weight, torch.zeros(48), rows[:100])(rows[100:]) - rows[100:] @ weight.T
    assert error.abs().mean() < 0.15  # the products spread by about 8


def test_short_texts_are_not_padded_to_a_long_one():
    assert list(fill_batches([400] + [5] * 50, cap=100_000)) == [list(range(1, 51)), [0]]


def test_one_logit_is_a_sigmoid(tmp_path):
    scores = unfool.load(network(tmp_path, num_labels=1))(TEXTS)
    assert scores.shape == (5, 2) and len(set(scores[:, 1])) == 5


def test_a_placed_model_is_not_moved(tmp_path):
    from unfool.models.engine.network import Network
    from unfool.models.victims.transformer import from_network

    loaded = unfool.load(network(tmp_path)).network
    loaded.model.to = None  # calling it would raise
    assert from_network(Network(loaded.model, loaded.tokenizer), "placed").fast(TEXTS).shape == (5, 2)


def test_networks_that_cannot_be_audited(tmp_path, tiny_encoder):
    with pytest.raises(unfool.UnfoolError, match="no trained weights"):
        unfool.load(tiny_encoder)
    with pytest.raises(unfool.UnfoolError, match="independent scores"):
        unfool.load(network(tmp_path, problem_type="multi_label_classification"))


@pytest.mark.parametrize("family", ["Bert", "Roberta", "Electra"])
def test_one_label_of_a_multi_label_pipeline(tmp_path, family):
    settings = {"problem_type": "multi_label_classification", "id2label": {0: "spam", 1: "toxic", 2: "threat"}}
    folder = save_tiny(tmp_path, f"{family}ForSequenceClassification", initializer_range=0.5, **settings)
    pipeline = transformers.pipeline("text-classification", folder, top_k=None)
    model = unfool.load(pipeline, for_label="toxic")
    expected = {one["label"]: one["score"] for one in pipeline(["a dull film"])[0]}
    assert len(expected) == 3 and model(["a dull film"])[0, 1] == pytest.approx(expected["toxic"], abs=1e-4)
    assert model.labels == ("not toxic", "toxic") and model.gradients


def test_offline_a_missing_model_is_named_and_a_folder_stands_in(tiny_encoder, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    options = {"model": keyword_model, "data": rows("a dull film"), "attack": "textfooler"}
    with pytest.raises(unfool.UnfoolError, match="hf download owner/not-cached"):
        unfool.audit(sentence_encoder="owner/not-cached", **options)
    assert unfool.audit(sentence_encoder=tiny_encoder, **options).summary["examples"] == 1


def test_saved_weights_are_as_readable_as_the_files_beside_them(tiny_model):
    assert Path(tiny_model, "model.safetensors").stat().st_mode == Path(tiny_model, "config.json").stat().st_mode


def test_a_run_goes_on_in_another_reduced_precision_but_not_in_full(tiny_model, data_file, tmp_path):
    def audit(precision):
        return unfool.audit(tiny_model, data_file, tmp_path / "run", "deepwordbug", precision=precision)

    first = list(audit("bf16").records())
    assert list(audit("auto" if supports_int8(default_device()) else "bf16").records()) == first
    with pytest.raises(unfool.UnfoolError, match="precision"):
        audit("fp32")
