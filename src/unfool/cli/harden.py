import json
from typing import Annotated

from typer import Context, Option

from unfool.cli import options


def harden(
    context: Context,
    model: options.Model,
    data: options.Data,
    out: options.OutFolder,
    defense: Annotated[
        str | None, Option(help="universal, randomize, advtrain, disp or safer.", show_default="universal")
    ] = None,
    validation: options.Validation = None,
    method: Annotated[
        str | None, Option(help=f"How universal and randomize edit: {options.METHODS}", show_default="synonyms")
    ] = None,
    attack: Annotated[
        list[str] | None, Option(help="Attacks to learn from.", show_default="deepwordbug, textfooler")
    ] = None,
    attack_rows: Annotated[
        int | None, Option(help="Rows to attack, in all.", show_default="200; 1,000 for advtrain")
    ] = None,
    detector: Annotated[str | None, Option(help="A detector or encoder to start from.", show_default="general")] = None,
    false_alarms: options.FalseAlarms = None,
    epochs: Annotated[int | None, Option(help="Of fine-tuning; 0 for none.", show_default="1")] = None,
    votes: Annotated[int | None, Option(help="Draws that safer votes over.", show_default="5")] = None,
    synonyms: Annotated[
        str | None, Option(help="For safer: a table with the columns word and neighbours.", show_default="WordNet")
    ] = None,
    masked_lm: options.MaskedLM = None,
    translator: options.Translator = None,
    back_translator: options.BackTranslator = None,
    sentence_encoder: options.SentenceEncoder = None,
    seed: options.Seed = None,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumn = None,
    premise_column: options.PremiseColumn = None,
    label_column: options.LabelColumn = None,
    labels: options.Labels = None,
) -> None:
    """Build a defended copy of a model, in one self-contained folder."""
    from unfool.api import training
    from unfool.hardening.build import HISTORY
    from unfool.reports.terminal import say
    from unfool.reports.wording import percent

    training.harden(**options.given(context))
    history = json.loads((out / HISTORY).read_bytes())
    before, after = history["validation"].values()
    if before["examples"]:
        say(
            f"Clean accuracy on {before['examples']:,} validation rows: "
            f"{percent(before, 'accuracy')} before, {percent(after, 'accuracy')} after."
        )
    if not history["calibrated"]:
        say("There were too few validation rows to calibrate the detector, so it keeps its threshold.")
    say(f"Saved in {out}. To see how it holds, audit it on rows that it was not trained on.")
