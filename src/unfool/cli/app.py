"""The `unfool` command."""

import atexit
import gc
import sys

from typer import Typer

from unfool.cli import audit, augment, demo, detect, evaluate, harden, logic, predict, replay, report, serve, train
from unfool.errors import UnfoolError

app = Typer(
    help="Find the texts that fool a classifier, then stop them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (demo, audit, replay, report, harden, serve, predict, detect, evaluate, logic, augment):
    app.command()(getattr(module, module.__name__.rpartition(".")[2]))  # each file is named after its command
app.add_typer(train.app, name="train")


def main() -> None:
    from unfool import progress
    from unfool.text.unicode import reveal

    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(50_000)  # each full collection walks all of torch and the word tables
    atexit.register(gc.freeze)  # and so would the ones at exit
    progress.shown.set(True)
    try:
        app()
    except (UnfoolError, OSError) as error:
        sys.exit(f"Error: {reveal(str(error))}")
