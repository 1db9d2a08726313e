import json
from typing import Annotated

from typer import Context, Option

from unfool.cli import options


def harden(
    context: Context,
    model: options.Model,
    data: options.Data,
    out: options.OutFolder,
    defense: Annotated[str | None, Option(help="The defense to build.", show_default="universal")] = None,
    validation: options.Validation = None,
    attack: Annotated[
        list[str] | None,
        Option(help="Attacks that the detector learns from.", show_default="deepwordbug, textfooler, bertattack"),
    ] = None,
    attack_rows: Annotated[int | None, Option(help="Rows to attack, in all.", show_default="600")] = None,
    detector_base: Annotated[str | None, Option(help="The detector's encoder.", show_default="MiniLM")] = None,
    epochs: Annotated[int | None, Option(help="Of fine-tuning.", show_default="1")] = None,
    seed: options.Seed = None,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumn = None,
    premise_column: options.PremiseColumn = None,
    label_column: options.LabelColumn = None,
    labels: options.Labels = None,
) -> None:
    """Build a defended copy of a model, in one self-contained folder."""
    from unfool import api
    from unfool.hardening.universal import HISTORY
    from unfool.reports.terminal import say
    from unfool.reports.wording import percent

    api.harden(**options.given(context))
    before, after = json.loads((out / HISTORY).read_bytes())["validation"].values()
    if before["examples"]:
        say(
            f"Clean accuracy on {before['examples']:,} validation rows: "
            f"{percent(before, 'accuracy')} before, {percent(after, 'accuracy')} after."
        )
    say(f"Saved in {out}. To see how it holds, audit it on rows that it was not trained on.")
