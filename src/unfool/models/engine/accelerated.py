"""The fast copy of a transformers classifier that searches run on."""

from collections.abc import Sequence

import numpy as np
import torch

from unfool.models.engine.network import Network, to_numpy
from unfool.models.engine.packed_encoder import PackedEncoder, can_pack
from unfool.models.engine.packing import DRAFT_TOKENS, Tokens, pack
from unfool.models.engine.precision import float_precision, with_fast_layers
from unfool.models.engine.samples import SAMPLE_TEXTS
from unfool.text.spans import Input

_MAX_DRIFT = 0.1  # mean error of the logits, as a share of their size


class Accelerated:
    """Logits in the given precision, or in a finer one if the network does not bear it."""

    def __init__(self, network: Network, precision: str) -> None:
        self._network = network
        outputs, samples = network.watch_linear_layers()
        expected = to_numpy(torch.cat([output.logits for output in outputs]))
        packs = can_pack(network.model)
        for self.precision in dict.fromkeys([precision, float_precision(network.device), "fp32"]):
            self._packed = PackedEncoder(network.model, self.precision, samples) if packs else None
            as_it_is = packs or network.model.dtype != torch.float32
            self._padded = network.model if as_it_is else with_fast_layers(network.model, self.precision, samples)
            drift = np.abs(self.logits(SAMPLE_TEXTS) - expected).mean()
            if drift <= _MAX_DRIFT * np.abs(expected).mean():
                break

    def logits(self, inputs: Sequence[Input]) -> np.ndarray:
        texts = self._network.tokenize(inputs)
        if self._packed is None:
            return np.array(self._network.map(texts, lambda batch, _: to_numpy(self._padded(**batch).logits)))
        order = sorted(range(len(texts)), key=lambda index: len(texts[index].ids))
        return self._run_packed(self._packed, [[texts[index]] for index in order])[np.argsort(order)]

    def draft_logits(self, pairs: Sequence[tuple[Input, Input]], rough: bool) -> np.ndarray:
        """Logits of each edited input, taking its tokens far from the edit to be as they are in the base.

        A rough draft does so in all layers, and a close one in the lower layers only.
        """
        assert self._packed is not None
        members: dict[Input, list[int]] = {}
        for index, (base, _) in enumerate(pairs):
            members.setdefault(base, []).append(index)
        # Attention gathers a copy of the base's rows for each draft, so large families are split.
        tokens = self._network.token_cap * (8 if rough else 4)
        families = []
        for base, indices in members.items():
            first, *drafts = self._network.tokenize([base, *(pairs[index][1] for index in indices)])
            size = max(1, tokens // len(first.ids))
            families += [[first, *drafts[start : start + size]] for start in range(0, len(drafts), size)]
        order = [index for indices in members.values() for index in indices]
        return self._run_packed(self._packed, families, unshare=not rough)[np.argsort(order)]

    @torch.inference_mode()
    def _run_packed(self, encoder: PackedEncoder, families: list[list[Tokens]], unshare: bool = False) -> np.ndarray:
        logits, start, rows = [], 0, 0
        cap = self._network.token_cap // (2 if self.precision == "int8" else 1)  # its rows pass between layers in fp32
        for end, (base, *drafts) in enumerate(families, 1):
            rows += len(base.ids) + len(drafts) * (len(base.ids) // 2 if unshare else DRAFT_TOKENS)
            if rows >= cap or end == len(families):
                logits.append(encoder.logits(pack(families[start:end], self._network.device, unshare)))
                start, rows = end, 0
        return to_numpy(torch.cat(logits))
