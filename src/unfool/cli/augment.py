from typing import Annotated

from typer import Context, Option

from unfool.cli import options


def augment(
    context: Context,
    data: options.Data,
    method: Annotated[
        str,
        Option(
            help=f"{options.METHODS} Or scramble, for pairs like PAWS; or distractor, for questions.",
            show_default=False,
        ),
    ],
    out: options.OutFile,
    copies: Annotated[int | None, Option(help="Of each row.", show_default="1")] = None,
    seed: options.Seed = None,
    overwrite: options.Overwrite = False,
    masked_lm: options.MaskedLM = None,
    translator: options.Translator = None,
    back_translator: options.BackTranslator = None,
    sentence_encoder: options.SentenceEncoder = None,
    text_column: options.TextColumn = None,
    premise_column: options.PremiseColumn = None,
) -> None:
    """Write changed copies of a data set."""
    from unfool.api import augmenting
    from unfool.reports.terminal import say

    written, barren = augmenting.augment(**options.given(context))
    say(f"Wrote {written:,} rows to {out}." + f" The method found nothing to do with {barren:,} rows." * bool(barren))
