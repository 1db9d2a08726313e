"""The `unfool` command."""

import gc
import sys

from typer import Typer

from unfool.cli import audit, augment, demo, detect, harden, predict, report, train
from unfool.errors import UnfoolError

app = Typer(
    help="Find the texts that fool a classifier, then stop them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (demo.demo, audit.audit, harden.harden, predict.predict, detect.detect, augment.augment, report.report):
    app.command()(command)
app.add_typer(train.app, name="train")


def main() -> None:
    from unfool import progress
    from unfool.text.unicode import reveal

    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(50_000)  # each full collection walks all of torch and the word tables
    progress.shown.set(True)
    try:
        app()
    except (UnfoolError, OSError) as error:
        sys.exit(f"Error: {reveal(str(error))}")
