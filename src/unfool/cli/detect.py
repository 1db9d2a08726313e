from pathlib import Path
from typing import Annotated

from typer import Option

from unfool.cli import options
from unfool.errors import UnfoolError


def detect(
    data: options.Data,
    out: Annotated[Path | None, Option(help="The JSON Lines file to write.")] = None,
    detector: Annotated[str, Option(help="general, or the folder of a detector or hardened model.")] = "general",
    calibrate: Annotated[Path | None, Option(help="Clean texts of your own, to set the threshold on.")] = None,
    false_alarms: options.FalseAlarms = None,
    threshold: Annotated[
        float | None, Option(help="Flag from this Degree of Anomaly up.", show_default="the detector's")
    ] = None,
    victim: Annotated[
        str | None, Option(help="The model that the texts are for. Its doubts add evidence; needs --calibrate.")
    ] = None,
    score: Annotated[
        Path | None, Option(help="A folder for scores and plots, if DATA says which texts were attacked.")
    ] = None,
    ray: options.Ray = None,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumn = None,
    label_column: Annotated[str | None, Option(help="For --score: 1 if attacked.", show_default="attacked")] = None,
) -> None:
    """Flag the texts that were tampered with, and point at their suspect words."""
    if not (out or score):
        raise UnfoolError("Say where the answers go, as in --out answers.jsonl.")
    from unfool.api.arguments import output_file
    from unfool.api.detection import detect_into, open_detector, score_detector
    from unfool.data.rows import Columns
    from unfool.reports.terminal import print_table, say
    from unfool.reports.wording import detection_table

    out = out and output_file(out, overwrite, data, calibrate)
    ready = open_detector(detector, calibrate, false_alarms, threshold, victim, Columns(text_column))
    if calibrate:
        say(f"Calibrated. To reuse this, pass --threshold {ready.tuning.threshold!r}")
    if score:
        print_table(detection_table(score_detector(data, score, ready, Columns(text_column, label_column), overwrite)))
        say(f"Brackets hold 95% intervals. Scores and plots: {score}")
    if out:
        rows, flagged = detect_into(data, out, ready, Columns(text_column), ray)
        say(f"Flagged {flagged:,} of {rows:,} texts ({flagged / rows:.1%}). Wrote {out}.")
