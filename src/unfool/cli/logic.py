from pathlib import Path
from typing import Annotated

from typer import Context, Option

from unfool.cli import options


def logic(
    context: Context,
    model: options.Model,
    data: options.Data,
    out: Annotated[Path | None, Option(help="The JSON file to write, with cases of each broken rule.")] = None,
    attack: Annotated[str | None, Option(help="Search for small edits with this attack, such as textfooler.")] = None,
    limit: options.Limit = None,
    budget: Annotated[int | None, Option(help="Queries per pair and rule.", show_default="50 a word")] = None,
    seed: options.Seed = None,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumn = None,
    premise_column: options.PremiseColumn = None,
    labels: options.Labels = None,
) -> None:
    """Check an entailment model against five rules of logic. The pairs need no labels."""
    from unfool.api import evaluating
    from unfool.reports.scores import logic_table
    from unfool.reports.terminal import print_table, say

    print_table(logic_table(evaluating.logic(**options.given(context))))
    say("Brackets hold 95% intervals." + f" Cases are in {out}." * bool(out))
