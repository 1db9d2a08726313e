from pathlib import Path
from typing import Annotated

from typer import Context, Option

from unfool.cli import options


def evaluate(
    context: Context,
    model: options.Model,
    data: options.ManyData,
    out: Annotated[Path | None, Option(help="The JSON file to write.")] = None,
    against: Annotated[str | None, Option(help="A second model, to compare with on the same rows.")] = None,
    limit: options.Limit = None,
    seed: options.Seed = None,
    max_length: Annotated[int | None, Option(help="Tokens in a window, for questions.", show_default="384")] = None,
    overwrite: options.Overwrite = False,
    for_label: options.ForLabel = None,
    base: options.Base = None,
    request_size: options.RequestSize = None,
    rate: options.Rate = None,
    max_queries: options.MaxQueries = None,
    text_column: options.TextColumn = None,
    premise_column: options.PremiseColumn = None,
    label_column: options.LabelColumn = None,
    category_column: Annotated[str | None, Option(help="Also score by this.", show_default="category")] = None,
    labels: options.Labels = None,
) -> None:
    """Measure accuracy, or exact match and F1 for a model that answers questions."""
    from unfool.api import evaluating
    from unfool.reports.scores import count_notes, evaluation_table
    from unfool.reports.terminal import print_table, say

    for figures in evaluating.evaluate(**options.given(context)):
        print_table(evaluation_table(figures))
        for note in count_notes(figures):
            say(note)
    say("Brackets hold 95% intervals." + f" Wrote {out}." * bool(out))
