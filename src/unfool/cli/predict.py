from typer import Context

from unfool.cli import options


def predict(
    context: Context,
    model: options.Model,
    data: options.Data,
    out: options.OutFile,
    overwrite: options.Overwrite = False,
    for_label: options.ForLabel = None,
    base: options.Base = None,
    request_size: options.RequestSize = None,
    rate: options.Rate = None,
    max_queries: options.MaxQueries = None,
    text_column: options.TextColumn = None,
    premise_column: options.PremiseColumn = None,
    labels: options.Labels = None,
) -> None:
    """Write a model's label and scores for each row."""
    from unfool.api import models
    from unfool.reports.terminal import say

    say(f"Wrote {models.predict(**options.given(context)):,} rows to {out}.")
