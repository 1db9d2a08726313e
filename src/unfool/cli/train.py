from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from unfool.cli import options
from unfool.errors import require_choice


def train(
    context: Context,
    kind: Annotated[str, Argument(help="What to train: classifier.", show_default=False)],
    model: Annotated[str, Argument(help="The encoder to start from: a Hub name or a folder.", show_default=False)],
    data: Annotated[list[Path], Argument(help="One or more files of labelled texts or pairs.", show_default=False)],
    out: options.OutFolder,
    validation: options.Validation = None,
    epochs: Annotated[int | None, Option(help="Passes over the rows.", show_default="2")] = None,
    learning_rate: Annotated[float | None, Option(help="At its peak.", show_default="5e-5")] = None,
    batch_size: Annotated[int | None, Option(help="Rows per step.", show_default="32")] = None,
    seed: options.Seed = None,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumn = None,
    premise_column: options.PremiseColumn = None,
    label_column: options.LabelColumn = None,
    labels: options.Labels = None,
) -> None:
    """Fine-tune a model, into a folder that plain transformers loads."""
    require_choice("kind of training", kind, ["classifier"])
    from unfool import api
    from unfool.reports.terminal import say
    from unfool.reports.wording import percent

    score = api.train_classifier(**{name: value for name, value in options.given(context).items() if name != "kind"})
    say(f"Trained on {score['trained_on']:,} rows; {score['unlabelled']:,} had no label. Saved in {out}.")
    if score["examples"]:
        say(f"Accuracy on {score['examples']:,} validation rows: {percent(score, 'accuracy')}.")
