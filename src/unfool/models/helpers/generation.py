"""A sequence-to-sequence model, with its encoder and decoder apart."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from math import inf
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers.modeling_outputs import BaseModelOutput

from unfool.models.engine.network import Network, fill_batches, to_numpy
from unfool.models.scheduler import Remembering, each_once

PARAPHRASER = "google/flan-t5-base"
AUTOENCODER = "facebook/bart-base"
_ROOM = 4  # tokens by which an output may be longer than its input


class Cue(NamedTuple):
    """How an output is to be written."""

    opening: str = ""  # that the output is forced to start with
    growth: float = 1.0  # how many times as long as its input the output may be
    avoided: str = ""  # a word that the output may not use, if it is one token


class Seq2Seq:
    def __init__(self, network: Network) -> None:
        self._network = network
        self.takes_instructions = network.model.config.model_type in ("t5", "mt5", "umt5")
        self.write = Remembering(self._write)
        """Each prompt and cue to its output. Strategies and draws come back to the same sentences again and again."""

    def _write(self, orders: Sequence[tuple[str, Cue]]) -> list[str]:
        prompts, cues = zip(*orders, strict=True)
        return self.decode(list(zip(each_once(self.encode, prompts), cues, strict=True)))

    def encode(self, prompts: Sequence[str]) -> list[np.ndarray]:
        def step(batch: dict[str, Tensor], _: list[int]) -> list[np.ndarray]:
            states = to_numpy(self._network.model.get_encoder()(**batch).last_hidden_state)
            return [rows[:length] for rows, length in zip(states, batch["attention_mask"].sum(1).tolist(), strict=True)]

        return self._network.map(self._network.tokenize(prompts), step)

    def decode(self, orders: Sequence[tuple[np.ndarray, Cue]]) -> list[str]:
        """The greedy output for each cue and the encoder's states, a row per token."""
        states, cues = zip(*orders, strict=True)
        start = self._network.model.config.decoder_start_token_id
        openings = [[start, *self._network.tokenizer.encode(cue.opening, add_special_tokens=False)] for cue in cues]
        alike = defaultdict(list)
        for index, opening in enumerate(openings):
            alike[len(opening)].append(index)
        outputs: dict[int, str] = {}
        for group in alike.values():
            for batch in fill_batches([len(states[index]) for index in group], 4 * self._network.token_cap, slack=3):
                indices = [group[position] for position in batch]
                written = self._generate([orders[at] for at in indices], [openings[at] for at in indices])
                outputs.update(zip(indices, written, strict=True))
        return [outputs[index] for index in range(len(cues))]

    @torch.inference_mode()
    def _generate(self, orders: list[tuple[np.ndarray, Cue]], openings: list[list[int]]) -> list[str]:
        states, cues = zip(*orders, strict=True)
        model, device = self._network.model, self._network.device
        padded = torch.nn.utils.rnn.pad_sequence(list(map(torch.from_numpy, states)), batch_first=True)
        lengths = torch.tensor(list(map(len, states)))
        limits = [round(cue.growth * len(rows)) + _ROOM for rows, cue in zip(states, cues, strict=True)]
        encode = partial(self._network.tokenizer.encode, add_special_tokens=False)
        spellings = (
            (row, encode(f" {word}")) for row, cue in enumerate(cues) for word in {cue.avoided, cue.avoided.title()}
        )
        avoided = torch.tensor([(row, ids[0]) for row, ids in spellings if cues[row].avoided and len(ids) == 1])

        def avoid(_: Tensor, scores: Tensor) -> Tensor:
            return scores.index_put(tuple(avoided.T), scores.new_tensor(-inf)) if len(avoided) else scores

        written = model.generate(
            logits_processor=[avoid],
            encoder_outputs=BaseModelOutput(last_hidden_state=padded.to(device, model.dtype)),
            attention_mask=(torch.arange(padded.shape[1]) < lengths[:, None]).to(device),
            decoder_input_ids=torch.tensor(openings, device=device),
            max_new_tokens=max(limits),
            max_length=None,
            forced_eos_token_id=None,
            no_repeat_ngram_size=0,
            early_stopping=False,
            do_sample=False,
            num_beams=1,
        )
        # An output that outgrows its own input is rambling, whatever its batch allowed.
        ended = [
            model.config.eos_token_id in row[len(openings[0]) :][:limit]
            for row, limit in zip(written.tolist(), limits, strict=True)
        ]
        texts = self._network.tokenizer.batch_decode(written, skip_special_tokens=True)
        return [text.strip() if whole else "" for text, whole in zip(texts, ended, strict=True)]


@cache
def seq2seq(name: str = PARAPHRASER) -> Seq2Seq:
    return Seq2Seq(Network.load_fast(name, "AutoModelForSeq2SeqLM"))
