"""Several runs side by side."""

from collections.abc import Mapping

from unfool.evaluation.run_folder import RunFolder
from unfool.evaluation.statistics import paired_p_value
from unfool.evaluation.summary import row_results, summarize
from unfool.reports.wording import Table, percent


def compare(runs: Mapping[str, RunFolder], title: str = "Comparison") -> Table:
    """Runs over the same rows as the first are tested against it, row by row."""
    headers = [folder.header() for folder in runs.values()]
    summaries = [summarize(header, folder.records()) for header, folder in zip(headers, runs.values(), strict=True)]
    rows = [
        ["Protocol", *(summary["protocol"] for summary in summaries)],
        ["Clean accuracy", *(percent(summary, "clean_accuracy") for summary in summaries)],
    ]
    for name in dict.fromkeys(name for summary in summaries for name in summary["attacks"]):
        attacks = [summary["attacks"].get(name, {}) for summary in summaries]
        if any(attack.get("over") == "all rows" for attack in attacks):
            cells = (percent(a if a.get("over") == "all rows" else {}, "accuracy_under_attack") for a in attacks)
            rows.append([f"Under {name}", *cells])
    if any(len(summary["attacks"]) > 1 for summary in summaries):
        rows.append(["Under all attacks", *(percent(summary, "accuracy_under_attack") for summary in summaries)])
    if any("right_or_flagged" in summary for summary in summaries):
        rows.append(["Right or flagged", *(percent(summary, "right_or_flagged") for summary in summaries)])

    if len(runs) == 1:
        return Table(title, ["", *runs], rows)
    results = [row_results(folder.records()) for folder in runs.values()]
    tests = []
    for header, result in zip(headers[1:], results[1:], strict=True):
        same_data = header["settings"]["data_fingerprint"] == headers[0]["settings"]["data_fingerprint"]
        if same_data and result.keys() == results[0].keys():
            first, second = ([side[row].accuracy for row in result] for side in (results[0], result))
            tests.append(f"p = {paired_p_value(first, second):.2g}")
        else:
            tests.append("other rows")
    return Table(title, ["", *runs], [*rows, ["Paired test, under attack", "", *tests]])
