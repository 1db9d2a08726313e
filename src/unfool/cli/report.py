from functools import cache
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from unfool.cli import options


def report(
    folders: Annotated[list[Path], Argument(help="Folders that `unfool audit` wrote.", show_default=False)],
    measure: options.Measure = None,
    export: Annotated[list[Path] | None, Option(help="Write the table to this .md, .csv or .tex file.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an exported file.")] = False,
) -> None:
    """Show a saved audit again, or compare several."""
    from unfool.api import auditing
    from unfool.api.arguments import output_file
    from unfool.evaluation.run_folder import RunFolder
    from unfool.reports import exports
    from unfool.reports.comparison import compare
    from unfool.reports.terminal import print_audit, print_table, say

    files = [output_file(file, overwrite) for file in export or ()]
    audits = [auditing.report(folder, measure or ()) for folder in folders]
    table = cache(lambda: compare({str(folder): RunFolder(folder) for folder in folders}))
    if len(audits) == 1:
        print_audit(RunFolder(folders[0]), audits[0].summary)
    else:
        print_table(table())
    for file in files:
        exports.export(table(), file)
        say(f"Wrote {file}.")
