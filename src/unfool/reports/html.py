"""report.html: one page that needs nothing else."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from itertools import islice
from typing import Any

from jinja2 import Environment, PackageLoader

from unfool.evaluation.breakdown import break_down
from unfool.evaluation.run_folder import RunFolder
from unfool.reports import charts, wording
from unfool.storage import whole_file
from unfool.text.unicode import reveal

MOST_EXAMPLES = 20_000


def write_report(folder: RunFolder, header: dict[str, Any], summary: wording.Figures) -> None:
    pages = Environment(loader=PackageLoader("unfool.reports", "page"), autoescape=True, trim_blocks=True)
    pages.filters["reveal"] = reveal
    found, labels = break_down(folder.records(), header["settings"]["suite"]), header["settings"]["labels"]
    script = (files("unfool.reports") / "page" / "search.js").read_text("utf-8")
    broken = (record for record in folder.records() if record["outcome"] == "broken")
    examples = [
        {
            "about": reveal(f"{one['attack']}, row {one['id']}\n{one['label_name']} → {labels[one['predicted']]}"),
            "pieces": [("premise", wording.shortened(one.get("premise", ""))), *wording.marked(one)],
        }
        for one in islice(broken, MOST_EXAMPLES)
    ]
    page = pages.get_template("report.html.jinja").render(
        summary=summary,
        header=header,
        wording=wording,
        charts=[charts.by_queries(found.by_queries), charts.by_share_edited(found.by_share_edited)] if examples else [],
        words=found.words,
        examples=examples,
        unlisted=sum(1 for _ in broken),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),  # no other script may run
    )
    with whole_file(folder.report_file) as file:
        file.write(page)
