"""report.html: one page that needs nothing else."""

from typing import Any

from jinja2 import Environment, PackageLoader

from unfool.evaluation.run_folder import RunFolder
from unfool.reports import wording
from unfool.storage import whole_file
from unfool.text.unicode import reveal

_EXAMPLES_PER_ATTACK = 25


def write_report(folder: RunFolder, header: dict[str, Any], summary: wording.Figures) -> None:
    pages = Environment(loader=PackageLoader("unfool.reports", "."), autoescape=True, trim_blocks=True)
    pages.filters["reveal"] = reveal
    page = pages.get_template("report.html.jinja").render(
        summary=summary,
        header=header,
        wording=wording,
        examples=wording.examples(folder.records(), _EXAMPLES_PER_ATTACK),
    )
    with whole_file(folder.report_file) as file:
        file.write(page)
