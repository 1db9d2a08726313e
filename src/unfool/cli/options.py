"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

_DATA = "Columns and labels"
_FORMATS = "CSV, TSV, JSON Lines, Parquet, xlsx or plain lines; or a Hub data set, as owner/name:split."

Model = Annotated[str, Argument(help="A Hub name, a folder, a URL, or file.py:function.", show_default=False)]
Data = Annotated[Path, Argument(help=_FORMATS, show_default=False)]
ManyData = Annotated[list[Path], Argument(help=_FORMATS, show_default=False)]
OutFolder = Annotated[Path, Option(help="The folder to write.", show_default=False)]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what an earlier run left in --out.")]
Seed = Annotated[int | None, Option(help="Seed of every random choice.", show_default="0")]
Validation = Annotated[Path | None, Option(help="Rows to score on.", show_default="a tenth of DATA, up to 500")]
Measure = Annotated[list[str] | None, Option(help="Also compute: similarity, perplexity, grammar or all.")]
TextColumn = Annotated[str | None, Option(help="The text, or the second of a pair.", rich_help_panel=_DATA)]
PremiseColumn = Annotated[str | None, Option(help="The first text of a pair.", rich_help_panel=_DATA)]
LabelColumn = Annotated[str | None, Option(help="The true label.", rich_help_panel=_DATA)]
Labels = Annotated[str | None, Option(help="Class names in the model's order: ham,spam.", rich_help_panel=_DATA)]
OutFile = Annotated[Path, Option(help="The JSON Lines file to write.", show_default=False)]
METHODS = "synonyms, adverbs, masked-lm or back-translation."
FalseAlarms = Annotated[float | None, Option(help="The share of clean texts to flag.", show_default="0.05")]


def panel(title: str) -> Any:
    """Makes options that --help shows together."""
    return lambda text, default=False: Option(help=text, rich_help_panel=title, show_default=default)


Limit = Annotated[int | None, Option(help="Take a seeded sample of this many rows.")]
Ray = Annotated[int | None, Option(help="Spread the work over this many Ray workers, and over any GPUs.")]
FailUnder = Annotated[
    float | None, Option(help="Exit with status 3 if accuracy under attack is below this share.", min=0, max=1)
]

_model = panel("Kinds of model")
ForLabel = Annotated[str | None, _model("Of a multi-label model, the one label to work on.")]
Base = Annotated[str | None, _model("The function or URL behind a hardened folder that holds no classifier.")]
RequestSize = Annotated[int | None, _model("Texts in each request to a URL.", "32")]
Rate = Annotated[float | None, _model("Requests a second to a URL, at most.", "20")]
MaxQueries = Annotated[int | None, _model("Stop before sending a URL more texts than this.")]

_network = panel("Networks that the methods use")
MaskedLM = Annotated[str | None, _network("Proposes words.", "DistilBERT")]
Translator = Annotated[str | None, _network("Translates from English.", "flan-t5-base")]
BackTranslator = Annotated[str | None, _network("Translates into English.", "the translator")]
SentenceEncoder = Annotated[str | None, _network("Checks that the meaning is kept.", "MiniLM")]


def given(context: Context) -> dict[str, Any]:
    """The arguments that were typed. The defaults stand once, in the Python interface."""
    arguments = {name: value for name, value in context.params.items() if value not in (None, (), [])}
    arguments.pop("fail_under", None)  # it is about the exit status alone
    if "labels" in arguments:
        arguments["labels"] = [name.strip() for name in arguments["labels"].split(",")]
    return arguments
