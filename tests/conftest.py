import json
import string
import sys

import pytest
import torch
import transformers
from toys import NEGATIVE, NOUNS, POSITIVE, reviews

import unfool
from unfool.api.training import train_classifier, train_detector
from unfool.cli.app import main

_WORDS = "the a is was and but not it this very really with of i it's"
_PIECES = [*string.ascii_lowercase, *string.digits]
VOCABULARY = [
    *["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"],
    *dict.fromkeys([*_WORDS.split(), *POSITIVE, *NEGATIVE, *NOUNS, *_PIECES, *string.punctuation]),
    *(f"##{piece}" for piece in _PIECES),
]
SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}


def save_tiny(folder, architecture="BertForSequenceClassification", window=64, **settings):
    """A small network with random weights, over a vocabulary that spells any ASCII word."""
    model_class = getattr(transformers, architecture)
    vocabulary = {word: number for number, word in enumerate(VOCABULARY)}
    tokenizer = transformers.BertTokenizer(vocab=vocabulary, model_max_length=window, bos_token="[CLS]")
    if not architecture.startswith(("Bert", "Electra")):
        tokenizer.model_input_names = tokenizer.init_kwargs["model_input_names"] = [
            "input_ids",
            "attention_mask",
        ]
    sizes = SIZES | {"vocab_size": len(VOCABULARY), "max_position_embeddings": window + 2, "pad_token_id": 0}
    torch.manual_seed(0)
    model_class(model_class.config_class(**sizes | settings)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("encoder"), "BertModel")


@pytest.fixture(scope="session")
def tiny_networks(tmp_path_factory, tiny_encoder):
    """Audit options that put a tiny network in place of each one from the Hub."""
    new = tmp_path_factory.mktemp
    t5 = {"d_kv": 8, "num_decoder_layers": 3, "d_ff": 32, "decoder_start_token_id": 0, "eos_token_id": 3}
    seq2seq = save_tiny(new("seq2seq"), "T5ForConditionalGeneration", **t5)
    return {
        "sentence_encoder": tiny_encoder,
        "masked_lm": save_tiny(new("masked"), "BertForMaskedLM"),
        "causal_lm": save_tiny(new("causal"), "GPT2LMHeadModel", bos_token_id=2, eos_token_id=3),
        "paraphraser": seq2seq,
        "autoencoder": seq2seq,
    }


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory, tiny_encoder):
    """A network that has learnt the toy reviews."""
    folder = tmp_path_factory.mktemp("trained") / "model"
    train_classifier(tiny_encoder, [reviews(300)], folder, epochs=8, learning_rate=3e-3, batch_size=16)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_detector(tmp_path_factory, tiny_encoder):
    """A network that has learnt to tell the toy reviews from random edits of them."""
    folder = tmp_path_factory.mktemp("detector") / "model"
    train_detector(tiny_encoder, [reviews(300)], folder, random_edits=1500, epochs=3, learning_rate=3e-4)
    return str(folder)


@pytest.fixture(scope="session")
def hardened(tmp_path_factory, tiny_model, tiny_detector):
    folder = tmp_path_factory.mktemp("hardened") / "model"
    options = {"attack": "deepwordbug", "attack_rows": 40, "detector": tiny_detector}
    unfool.harden(tiny_model, reviews(300), folder, "universal", **options)
    return folder


@pytest.fixture
def data_file(tmp_path):
    path = tmp_path / "reviews.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in reviews(8, seed=1)))
    return path


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run the command, and give its exit message (0 on success) and what it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["unfool", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture(autouse=True)
def private_records_of_trust(monkeypatch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trust")
    monkeypatch.setattr("unfool.defenses.base_model.cached_assets_path", lambda *_: folder)
