"""Reports in the terminal. Users' text is never read as markup or as control codes."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text as RichText

from unfool.evaluation.run_folder import RunFolder
from unfool.reports import wording
from unfool.text.unicode import reveal

_MARKS = {"kept": ("{}", ""), "old": ("[-{}-]", "red"), "new": ("{{+{}+}}", "bold green")}


def say(message: str, style: str = "") -> None:
    Console(soft_wrap=True).print(RichText(reveal(message), style))


def print_table(table: wording.Table) -> None:
    drawn = RichTable(
        title=RichText(reveal(table.title), "italic"),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    for position, name in enumerate(table.columns):
        drawn.add_column(RichText(reveal(name)), justify="right" if position else "left", overflow="fold")
    for row in table.rows:
        drawn.add_row(*(RichText(reveal(cell)) for cell in row))
    Console().print(drawn)


def print_examples(folder: RunFolder, each: int) -> None:
    labels = folder.header()["settings"]["labels"]
    for record in wording.examples(folder.records(), each):
        say(
            f"{record['attack']}, row {record['id']}: {record['label_name']} → {labels[record['predicted']]}",
            "dim",
        )
        pieces = [(_MARKS[kind][0].format(piece), _MARKS[kind][1]) for kind, piece in wording.marked(record) if piece]
        line = RichText.assemble("  ", *pieces)
        line.truncate(400, overflow="ellipsis")
        Console(soft_wrap=True).print(line)


def print_audit(folder: RunFolder | None, summary: wording.Figures) -> None:
    for table in wording.tables(summary):
        print_table(table)
    if folder:
        print_examples(folder, each=max(1, 4 // len(summary["attacks"])))
    say(f"\n{wording.verdict(summary)}", "bold")
    for note in wording.defense_notes(summary):
        say(note)
    for warning in summary["warnings"]:
        say(f"Warning: {warning}", "yellow")
    say("Brackets hold 95% intervals." + (f" Report: {folder.report_file}" if folder else ""))
