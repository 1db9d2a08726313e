from typing import Annotated

from typer import Context, Option

from unfool.cli import options


def augment(
    context: Context,
    data: options.Data,
    method: Annotated[str, Option(help=options.METHODS, show_default=False)],
    out: options.OutFile,
    copies: Annotated[int | None, Option(help="Of each row.", show_default="1")] = None,
    seed: options.Seed = None,
    masked_lm: options.MaskedLM = None,
    translator: options.Translator = None,
    back_translator: options.BackTranslator = None,
    sentence_encoder: options.SentenceEncoder = None,
    text_column: options.TextColumn = None,
    premise_column: options.PremiseColumn = None,
) -> None:
    """Write randomized copies of a data set, with its other columns."""
    from unfool.api import augmenting
    from unfool.reports.terminal import say

    say(f"Wrote {augmenting.augment(**options.given(context)):,} rows to {out}.")
