"""A generator and an inverter over a text autoencoder's states (Zhao et al. 2018)."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor, nn

from unfool.data.rows import sample
from unfool.edits.paraphrases import in_place_of
from unfool.models.helpers.generation import Cue, Seq2Seq
from unfool.models.scheduler import Steps, ask
from unfool.text.spans import Span

_LATENT, _HIDDEN = 64, 256
_STRIDE = 0.5  # of a move, against codes that spread by 1
_FITTED_TEXTS, _STEPS, _BATCH = 500, 400, 128
_ADVERSARIAL_WEIGHT, _PENALTY_WEIGHT = 0.02, 10


def _perceptron(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.LeakyReLU(0.2), nn.Linear(_HIDDEN, outputs))


class LatentSpace:
    """The generator maps Gaussian points to token states, and the inverter maps states back."""

    def __init__(self, autoencoder: Seq2Seq) -> None:
        self._autoencoder = autoencoder

    def fit(self, texts: Sequence[str], seed: int) -> None:
        chosen = [f" {text[:500]}" for text in sample(sorted(set(texts)), _FITTED_TEXTS, seed)]
        states = torch.from_numpy(np.vstack([rows[1:-1] for rows in self._autoencoder.encode(chosen)]))
        self._spread = states.std(0) + 1e-6
        with torch.random.fork_rng(), torch.enable_grad():
            torch.manual_seed(seed)
            self._centre = states.mean(0)
            self._train((states - self._centre) / self._spread)

    def _train(self, states: Tensor) -> None:
        """A Wasserstein GAN with gradient penalty, and the paper's two reconstruction losses."""
        width = states.shape[1]
        self._generator = generator = _perceptron(_LATENT, width)
        self._inverter = inverter = _perceptron(width, _LATENT)
        critic = _perceptron(width, 1)
        makers = torch.optim.Adam([*generator.parameters(), *inverter.parameters()], 2e-3, (0.5, 0.9))
        judge = torch.optim.Adam(critic.parameters(), 2e-3, (0.5, 0.9))
        error = nn.functional.mse_loss
        for _ in range(_STEPS):
            real, points = states[torch.randint(len(states), (_BATCH,))], torch.randn(_BATCH, _LATENT)
            made = generator(points)
            between = torch.lerp(real, made.detach(), torch.rand(_BATCH, 1)).requires_grad_()
            (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
            penalty = (slope.norm(dim=1) - 1).square().mean()
            _descend(judge, critic(made.detach()).mean() - critic(real).mean() + _PENALTY_WEIGHT * penalty)
            rebuilding = error(generator(inverter(real)), real) + error(inverter(made), points)
            _descend(makers, rebuilding - _ADVERSARIAL_WEIGHT * critic(made).mean())

    def around(self, sentence: Span, radius: float, count: int, rng: Random) -> Steps[list[str]]:
        """Sentences decoded from random points near the sentence's own.

        Each point moves the latent codes of a few adjacent tokens, more of them as `radius` grows.
        """
        (states,) = yield from ask(self._autoencoder.encode, [f" {sentence.text}"])
        generator = torch.Generator().manual_seed(rng.getrandbits(63))
        orders = []
        for _ in range(count):
            start = rng.randrange(2, len(states) - 1)  # the decoder loses its way without the opening and the end
            moved = slice(start, min(len(states) - 1, start + max(1, round(radius * len(states)))))
            with torch.no_grad():
                codes = self._inverter((torch.from_numpy(states[moved]) - self._centre) / self._spread)
                made = self._generator(codes + _STRIDE * torch.randn(codes.shape, generator=generator))
            changed = states.copy()
            changed[moved] = (made * self._spread + self._centre).numpy()
            orders.append((changed, Cue()))
        return in_place_of(sentence, (yield from ask(self._autoencoder.decode, orders, fresh=True)))


def _descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
