"""First-order estimates of what an edit does to a local network's margin."""

from collections.abc import Sequence

import numpy as np
import torch

from unfool.models.network import Network, fill_batches, to_numpy
from unfool.models.precision import supports_bf16
from unfool.text.spans import Input


class WordGradients:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._embeddings = network.model.get_input_embeddings()

    def __call__(self, questions: Sequence[tuple[Input, int, int]]) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each (input, class, rival class): where each token starts, and the slope at its embedding.

        The slope is that of the class's logit less the rival's.
        """
        network = self._network
        texts = network.tokenize([item for item, _, _ in questions])
        answers = {}
        for indices in fill_batches([len(text.ids) for text in texts], network.token_cap):
            batch = network.pad([texts[index] for index in indices])
            vectors = self._embeddings(batch.pop("input_ids")).detach().requires_grad_()
            with torch.enable_grad():
                with torch.autocast(network.device.type, torch.bfloat16, supports_bf16(network.device)):
                    logits = network.model(inputs_embeds=vectors, **batch).logits
                if logits.shape[1] == 1:
                    logits = torch.nn.functional.pad(logits, (1, 0))
                pairs = logits.gather(1, torch.tensor([questions[i][1:] for i in indices], device=network.device))
                (slopes,) = torch.autograd.grad((pairs[:, 0] - pairs[:, 1]).sum(), vectors)
            for index, slope in zip(indices, to_numpy(slopes), strict=True):
                offsets = np.array(network.offsets(questions[index][0]), dtype=int).reshape(-1, 3)
                answers[index] = offsets[:, 1], slope[offsets[:, 0]]
        return [answers[index] for index in range(len(texts))]

    def embed(self, words: Sequence[str]) -> np.ndarray:
        """The sum of the embeddings of each word's pieces."""
        pieces = self._network.tokenizer([f" {word}" for word in words], add_special_tokens=False)["input_ids"]
        device = self._network.device
        ids = torch.tensor([piece for word in pieces for piece in word], dtype=torch.long, device=device)
        starts = torch.tensor(np.cumsum([0, *map(len, pieces[:-1])]), device=device)
        return to_numpy(torch.nn.functional.embedding_bag(ids, self._embeddings.weight.detach(), starts, mode="sum"))
