import json
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from unfool.cli import options

_guard = options.panel("guard")


def harden(
    context: Context,
    model: options.Model,
    data: options.Data,
    out: options.OutFolder,
    defense: Annotated[
        str | None, Option(help="guard, universal, randomize, advtrain, disp or safer.", show_default="guard")
    ] = None,
    validation: options.Validation = None,
    allowance: Annotated[float | None, _guard("Clean accuracy may fall by this much.", "0.01")] = None,
    recall_allowance: Annotated[float | None, _guard("Any class's recall may fall by this much.", "0.02")] = None,
    allow: Annotated[Path | None, _guard("A file of brands, slang and other words that are never changed.")] = None,
    without: Annotated[
        list[str] | None, _guard("Leave out folding, spelling, restoring, training, voting or rounding.")
    ] = None,
    check_rows: Annotated[
        int | None, Option(help="Validation rows to attack before and after.", show_default="30 for guard, else 0")
    ] = None,
    method: Annotated[
        str | None, Option(help=f"How universal and randomize edit: {options.METHODS}", show_default="synonyms")
    ] = None,
    attack: Annotated[
        list[str] | None, Option(help="Attacks to learn from.", show_default="deepwordbug, textfooler; none for guard")
    ] = None,
    attack_rows: Annotated[
        int | None, Option(help="Rows to attack, in all.", show_default="200; 1,000 for advtrain")
    ] = None,
    detector: Annotated[str | None, Option(help="A detector or encoder to start from.", show_default="general")] = None,
    false_alarms: options.FalseAlarms = None,
    epochs: Annotated[int | None, Option(help="Of fine-tuning; 0 for none.", show_default="1")] = None,
    votes: Annotated[int | None, Option(help="Draws that guard and safer vote over.", show_default="5")] = None,
    synonyms: Annotated[
        str | None, Option(help="For safer: a table with the columns word and neighbours.", show_default="WordNet")
    ] = None,
    masked_lm: options.MaskedLM = None,
    translator: options.Translator = None,
    back_translator: options.BackTranslator = None,
    sentence_encoder: options.SentenceEncoder = None,
    seed: options.Seed = None,
    overwrite: options.Overwrite = False,
    for_label: options.ForLabel = None,
    request_size: options.RequestSize = None,
    rate: options.Rate = None,
    max_queries: options.MaxQueries = None,
    text_column: options.TextColumn = None,
    premise_column: options.PremiseColumn = None,
    label_column: options.LabelColumn = None,
    labels: options.Labels = None,
) -> None:
    """Build a defended copy of a model, in one folder. A stopped run resumes."""
    from unfool.api import hardening
    from unfool.hardening.build import HISTORY
    from unfool.reports.hardening import before_and_after, hardening_notes
    from unfool.reports.terminal import print_table, say

    hardening.harden(**options.given(context))
    history = json.loads((out / HISTORY).read_bytes())
    print_table(before_and_after(history))
    for note in hardening_notes(history):
        say(note)
    say(f"Saved in {out}. To see how it holds, audit it on rows that it was not trained on.")
