from pathlib import Path
from typing import Annotated

from typer import Context, Option

from unfool.cli import options


def predict(
    context: Context,
    model: options.Model,
    data: options.Data,
    out: Annotated[Path, Option(help="The JSON Lines file to write.", show_default=False)],
    text_column: options.TextColumn = None,
    premise_column: options.PremiseColumn = None,
    labels: options.Labels = None,
) -> None:
    """Write a model's label and scores for each row."""
    from unfool import api
    from unfool.reports.terminal import say

    say(f"Wrote {api.predict(**options.given(context)):,} rows to {out}.")
