from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from unfool.cli import options
from unfool.cli.audit import exit_if_under


def replay(
    context: Context,
    model: options.Model,
    run: Annotated[Path, Argument(help="A folder that `unfool audit` wrote.", show_default=False)],
    out: Annotated[Path | None, Option(help="A folder to save the result in.")] = None,
    fail_under: options.FailUnder = None,
    overwrite: options.Overwrite = False,
    for_label: options.ForLabel = None,
    base: options.Base = None,
    request_size: options.RequestSize = None,
    rate: options.Rate = None,
    max_queries: options.MaxQueries = None,
    labels: options.Labels = None,
) -> None:
    """Put the texts that fooled one model to another, as a quick regression test."""
    from unfool.api import auditing
    from unfool.reports.terminal import print_audit

    result = auditing.replay(**options.given(context))
    print_audit(result.folder, result.summary)
    exit_if_under(fail_under, result.summary)
