from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

from unfool.cli import options

app = Typer(help="Train a model. A stopped run resumes.", no_args_is_help=True)

Encoder = Annotated[str, Argument(help="The encoder to start from: a Hub name or a folder.", show_default=False)]
LearningRate = Annotated[float | None, Option(help="At its peak.", show_default="5e-5")]


def _tell(score: dict[str, Any], out: Path) -> None:
    from unfool.reports.scores import training_notes
    from unfool.reports.terminal import say
    from unfool.training.workshop import leads

    if leads():
        say("\n".join([*training_notes(score), f"Saved in {out}, with its loss curve in loss.png."]))


@app.command()
def classifier(
    context: Context,
    model: Encoder,
    data: Annotated[list[Path], Argument(help="One or more files of labelled texts or pairs.", show_default=False)],
    out: options.OutFolder,
    validation: options.Validation = None,
    epochs: Annotated[int | None, Option(help="Passes over the rows.", show_default="2")] = None,
    learning_rate: LearningRate = None,
    batch_size: Annotated[int | None, Option(help="Rows per step.", show_default="32")] = None,
    max_length: Annotated[int | None, Option(help="Tokens read at once.", show_default="the model's window")] = None,
    seed: options.Seed = None,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumn = None,
    premise_column: options.PremiseColumn = None,
    label_column: options.LabelColumn = None,
    labels: options.Labels = None,
) -> None:
    """Fine-tune a classifier, into a folder that plain transformers loads."""
    from unfool.api import training

    _tell(training.train_classifier(**options.given(context)), out)


@app.command()
def paraphrase(
    context: Context,
    model: Encoder,
    data: Annotated[
        list[Path], Argument(help="Labelled pairs such as PAWS, or plain texts to scramble.", show_default=False)
    ],
    out: options.OutFolder,
    validation: options.Validation = None,
    recipe: Annotated[str | None, Option(help="ours, or paper for Li et al.'s.", show_default="ours")] = None,
    epochs: Annotated[int | None, Option(help="Passes over the rows.", show_default="2")] = None,
    learning_rate: LearningRate = None,
    batch_size: Annotated[int | None, Option(help="Rows per step.", show_default="32")] = None,
    max_length: Annotated[int | None, Option(help="Tokens read at once.", show_default="the model's window")] = None,
    seed: options.Seed = None,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumn = None,
    premise_column: options.PremiseColumn = None,
    label_column: options.LabelColumn = None,
) -> None:
    """Teach an encoder that word order matters, and save it to use in place of the original."""
    from unfool.api import training

    _tell(training.train_paraphrase(**options.given(context)), out)


@app.command()
def qa(
    context: Context,
    model: Encoder,
    data: Annotated[
        list[Path], Argument(help="Rows of context, question and answers, or SQuAD's own JSON.", show_default=False)
    ],
    out: options.OutFolder,
    validation: options.Validation = None,
    distractors: Annotated[
        float | None, Option(help="The share of contexts that get a misleading sentence.", show_default="0")
    ] = None,
    keep: Annotated[
        float | None, Option(help="The share of the change in the weights to keep.", show_default="1")
    ] = None,
    epochs: Annotated[int | None, Option(help="Passes over the rows.", show_default="2")] = None,
    learning_rate: LearningRate = None,
    batch_size: Annotated[int | None, Option(help="Rows per step.", show_default="16")] = None,
    max_length: Annotated[int | None, Option(help="Tokens read at once.", show_default="384")] = None,
    seed: options.Seed = None,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumn = None,
    premise_column: options.PremiseColumn = None,
    label_column: options.LabelColumn = None,
) -> None:
    """Fine-tune for extractive question answering."""
    from unfool.api import training

    _tell(training.train_qa(**options.given(context)), out)


@app.command()
def detector(
    context: Context,
    model: Annotated[str, Argument(help="An encoder, or a detector such as general.", show_default=False)],
    data: Annotated[
        list[Path],
        Argument(help="Clean texts, an audit's results, or texts with a column `attacked`.", show_default=False),
    ],
    out: options.OutFolder,
    validation: options.Validation = None,
    recipe: Annotated[str | None, Option(help="ours, or paper for Wang et al.'s.", show_default="ours")] = None,
    victim: Annotated[str | None, Option(help="A classifier to attack. DATA then holds its labelled rows.")] = None,
    attack: Annotated[
        list[str] | None, Option(help="Attacks on the victim.", show_default="deepwordbug, textfooler, bertattack")
    ] = None,
    attack_rows: Annotated[int | None, Option(help="Rows to attack, in all.", show_default="600")] = None,
    rounds: Annotated[int | None, Option(help="Of retraining on attacks that evade it.", show_default="0")] = None,
    random_edits: Annotated[
        int | None, Option(help="Samples made by random edits.", show_default="3 a clean text, up to 20,000")
    ] = None,
    epochs: Annotated[int | None, Option(help="Passes over the texts.", show_default="the recipe's")] = None,
    learning_rate: Annotated[float | None, Option(help="At its peak.", show_default="the recipe's")] = None,
    batch_size: Annotated[int | None, Option(help="Texts per step.", show_default="the recipe's")] = None,
    size_curve: Annotated[bool, Option("--size-curve", help="Also plot accuracy against training size.")] = False,
    seed: options.Seed = None,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumn = None,
    premise_column: options.PremiseColumn = None,
    label_column: options.LabelColumn = None,
    labels: options.Labels = None,
) -> None:
    """Train a detector of tampered texts."""
    from unfool.api import training
    from unfool.reports.terminal import print_table, say
    from unfool.reports.wording import detection_table

    scores = training.train_detector(**options.given(context))
    say(f"Trained on {scores['trained_on']:,} texts. Saved in {out}.")
    if scores["examples"]:
        print_table(detection_table(scores))
        say(f"Brackets hold 95% intervals. Scores and plots: {out / 'scores'}")
    else:
        say("The validation texts were not of both kinds, clean and attacked, so it has no score.")
