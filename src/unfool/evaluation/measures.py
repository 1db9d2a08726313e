"""How far an adversarial text is from its original."""

from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from unfool.errors import UnfoolError
from unfool.models.helpers.language import causal_lm
from unfool.models.helpers.similarity import sentence_encoder
from unfool.text.spans import Text, find_words
from unfool.text.vocabulary import normal_form

Measure = Callable[[Sequence[str], Sequence[str]], dict[str, list[float]]]
"""Originals and adversarial texts to named columns of figures."""


def edit_sizes(text: Text) -> dict[str, float]:
    """The measures that cost nothing."""
    before, after = ([normal_form(word.text) for word in find_words(side)] for side in (text.original, text.string))
    words = set(text.words)
    # An edit of one word is one change; an addition or a rewrite counts its words.
    changes = sum(
        1 if span in words else Levenshtein.distance(span.text.split(), new.split()) for span, new in text.edits
    )
    return {
        "perturbation_rate": changes / max(1, len(before)),
        "levenshtein": Levenshtein.distance(text.original, text.string),
        "jaccard": len(set(before) & set(after)) / max(1, len({*before, *after})),
    }


def _similarity(originals: Sequence[str], edited: Sequence[str]) -> dict[str, list[float]]:
    encode = sentence_encoder()
    return {"similarity": (encode(originals) * encode(edited)).sum(1).tolist()}


def _perplexity(originals: Sequence[str], edited: Sequence[str]) -> dict[str, list[float]]:
    def perplexities(texts: Sequence[str]) -> list[float]:
        surprise, tokens = causal_lm()(texts).T
        return list(map(float, np.exp(surprise / tokens.clip(min=1))))

    return {"perplexity": perplexities(edited), "original_perplexity": perplexities(originals)}


def _grammar(originals: Sequence[str], edited: Sequence[str]) -> dict[str, list[float]]:
    try:
        import harper
    except ImportError as error:
        raise UnfoolError(
            'Grammar checks need an extra. In the unfool folder, run: pip install ".[grammar]"'
        ) from error
    linter = harper.Linter()

    def errors(text: str) -> int:
        return len(linter.lint(text, language=harper.Language.PLAINTEXT))

    return {"added_grammar_errors": [errors(new) - errors(old) for old, new in zip(originals, edited, strict=True)]}


COSTLY_MEASURES: dict[str, Measure] = {
    "similarity": _similarity,
    "perplexity": _perplexity,
    "grammar": _grammar,
}
