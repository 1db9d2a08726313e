import csv
import html
import json
import re
import shutil
import subprocess

import pytest
from toys import keyword_model, reviews, rows

import unfool
from unfool.api.auditing import report
from unfool.evaluation.breakdown import break_down
from unfool.reports.exports import export
from unfool.reports.wording import Table

HOSTILE = "</script><script>document.title='owned'</script><img src=x onerror=\"document.title='owned'\"> \x1b[2J\u202e"


def test_the_curves_end_at_the_accuracy_under_attack():
    audit = unfool.audit(keyword_model, rows("dull", "a dull and awful film", "great", "see"), attack="deepwordbug")
    found = break_down(audit.records(), is_suite=False)
    assert found.by_share_edited == {"deepwordbug": [(0, 0.5), (0.4, 0.25), (1, 0)]}
    assert found.by_queries["deepwordbug"][-1] == (max(record["queries"] for record in audit.records()), 0)
    assert found.words == {"negative": {"dull": 2, "awful": 1}}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_ten_thousand_rows_can_be_searched_in_a_browser_and_stay_text(tmp_path):
    audit = unfool.audit(keyword_model, [reviews(1)[0], *rows(f"dull needle {HOSTILE}")], tmp_path, "deepwordbug")
    common, hostile = audit.records()
    many = [common | {"id": number} for number in range(9999)] + [hostile | {"id": 9999}]
    (tmp_path / "results.jsonl").write_text("".join(json.dumps(record) + "\n" for record in many))
    report(tmp_path)
    (tmp_path / "user.html").write_text(
        """<iframe src="report.html" onload="
            const page = this.contentDocument, box = page.getElementById('search'), before = page.body.innerText;
            box.value = 'NEEDLE'; box.dispatchEvent(new Event('input'));
            document.body.textContent = JSON.stringify([before, page.body.innerText, page.title, page.images.length])
        "></iframe>"""
    )
    browser = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--allow-file-access-from-files",
        "--disable-background-networking",
    ]
    command = [*browser, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", (tmp_path / "user.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    before, after, title, images = json.loads(html.unescape(re.search("<body>(.*)</body>", shown, re.DOTALL)[1]))
    assert "Showing 20 of 10,000" in before and "easy to fool" in before and "What to do next" in before
    assert (
        "Showing 1 of 1" in after
        and "<script>document.title='owned'</script>" in after
        and "⟨U+001B⟩[2J⟨U+202E⟩" in after
    )
    assert title != "owned" and not images


def test_exported_cells_stay_text(tmp_path):
    table = Table("", ["", "=HYPERLINK(1)"], [["a|b <i>\n\\input{x} 5%", "-1\x1b"]])
    for suffix in ("md", "csv", "tex"):
        export(table, tmp_path / f"table.{suffix}")
    with (tmp_path / "table.csv").open() as file:
        assert [row[1] for row in csv.reader(file)] == ["'=HYPERLINK(1)", "'-1⟨U+001B⟩"]
    assert (tmp_path / "table.md").read_text().splitlines()[2] == r"| a\|b \<i\> \\input{x} 5% | -1⟨U+001B⟩ |"
    assert r"\textbackslash{}input\{x\} 5\% & " in (tmp_path / "table.tex").read_text()
