"""A table as Markdown, CSV or LaTeX. No cell can become markup, a command or a formula."""

import csv
import re
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

from unfool.errors import UnfoolError
from unfool.reports.wording import Table
from unfool.storage import whole_file
from unfool.text.unicode import reveal

Cells = list[list[str]]
_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {sign: f"{{{sign}}}" for sign in "[*"}
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}"}


def _markdown(cells: Cells, file: TextIO) -> None:
    header, *rows = ([re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", cell) for cell in row] for row in cells)
    for row in [header, ["---", *["---:"] * (len(header) - 1)], *rows]:
        print(f"| {' | '.join(row)} |", file=file)


def _csv(cells: Cells, file: TextIO) -> None:
    safe = ([f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) else cell for cell in row] for row in cells)
    csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(safe)


def _latex(cells: Cells, file: TextIO) -> None:
    header, *rows = (" & ".join(cell.translate(str.maketrans(_LATEX)) for cell in row) + r" \\" for row in cells)
    opening = rf"\begin{{tabular}}{{l{'r' * (len(cells[0]) - 1)}}}"
    print(opening, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", sep="\n", file=file)


_WRITERS: dict[str, Callable[[Cells, TextIO], None]] = {".md": _markdown, ".csv": _csv, ".tex": _latex}


def export(table: Table, path: Path) -> None:
    if not (write := _WRITERS.get(path.suffix.lower())):
        raise UnfoolError(f"Cannot export to {path}. End its name in .md, .csv or .tex.")
    with whole_file(path) as file:
        write([[" ".join(reveal(cell).split()) for cell in row] for row in [table.columns, *table.rows]], file)
