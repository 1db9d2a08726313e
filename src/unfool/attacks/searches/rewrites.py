"""Searches over rewritten sentences. They work with labels alone."""

from unfool.attacks.probe import Probe
from unfool.edits.latent import LatentSpace
from unfool.edits.paraphrases import reshaped, sentences
from unfool.edits.source import Source
from unfool.models.helpers.generation import Seq2Seq
from unfool.models.scheduler import Steps
from unfool.text.spans import Text

_RADII = (0.1, 0.15, 0.2, 0.3)
_SAMPLES = 5  # at each radius


def try_each_shape(text: Text, probe: Probe, source: Source, model: Seq2Seq) -> Steps[None]:
    """Iyyer et al. 2018."""
    for sentence in sentences(text, probe.visible_words):
        options = [text.replace(sentence, new) for new in (yield from reshaped(sentence, model))]
        text = min([text, *(yield from probe.attempt(options))], key=probe.margin)


def growing_radius(text: Text, probe: Probe, source: Source, space: LatentSpace) -> Steps[None]:
    """Zhao et al. 2018."""
    for radius in _RADII:
        for sentence in sentences(text, probe.visible_words):
            decoded = yield from space.around(sentence, radius, _SAMPLES, probe.rng)
            yield from probe.attempt([text.replace(sentence, new) for new in decoded])
