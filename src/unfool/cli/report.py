from pathlib import Path
from typing import Annotated

from typer import Argument

from unfool.cli import options


def report(
    folders: Annotated[list[Path], Argument(help="Folders that `unfool audit` wrote.", show_default=False)],
    measure: options.Measure = None,
) -> None:
    """Show a saved audit again, or compare several."""
    from unfool.api import auditing
    from unfool.evaluation.run_folder import RunFolder
    from unfool.reports.comparison import compare
    from unfool.reports.terminal import print_audit, print_table

    audits = [auditing.report(folder, measure or ()) for folder in folders]
    if len(audits) == 1:
        print_audit(RunFolder(folders[0]), audits[0].summary)
    else:
        print_table(compare({str(folder): RunFolder(folder) for folder in folders}))
