"""Finding tampered texts."""

import json
from collections.abc import Iterator
from functools import cache, partial
from itertools import chain
from os import PathLike, fspath
from os.path import exists
from pathlib import Path
from typing import Any

from unfool.api.arguments import Place, columns_of
from unfool.api.models import load
from unfool.cluster import workers
from unfool.data.detection import read_samples, require_both_kinds
from unfool.data.rows import Columns, Data, Row, Table, open_table
from unfool.data.sources import held_records, names_hub_data
from unfool.defenses.detector import DEFAULT_FALSE_ALARMS, Detector, calibrated_threshold, rows_to_calibrate
from unfool.defenses.detector_folder import GENERAL, load_detector
from unfool.errors import UnfoolError
from unfool.models.engine.network import Network
from unfool.models.engine.precision import default_device
from unfool.models.victims.transformer import fingerprint_of
from unfool.progress import track
from unfool.storage import digest, whole_folder, write_resumably
from unfool.text.spans import editable_field

_CHUNK = 512
_general_detector = cache(load_detector)


def open_detector(
    detector: Place | Detector = GENERAL,
    calibrate: Data | None = None,
    false_alarms: float | None = None,
    threshold: float | None = None,
    victim: Any = None,
    columns: Columns = Columns(),  # noqa: B008
) -> Detector:
    """A detector with its own threshold, the given one, or one that flags `false_alarms` of clean rows."""
    if threshold is not None and (calibrate is not None or not 0 < threshold <= 1):
        raise UnfoolError("--threshold must be above 0 and at most 1, and cannot go with --calibrate, which finds one.")
    if false_alarms is not None and calibrate is None:
        raise UnfoolError("--false-alarms needs texts that are known to be clean. Add --calibrate FILE.")
    if victim is not None and calibrate is None and threshold is None:
        raise UnfoolError(
            "Models differ in how sure they are, so --victim needs its own threshold. Add --calibrate FILE."
        )
    rows_to_calibrate(false_alarms := DEFAULT_FALSE_ALARMS if false_alarms is None else false_alarms)
    if not isinstance(detector, Detector):
        detector = _general_detector() if detector == GENERAL else load_detector(fspath(detector))
    if victim is not None:
        detector = Detector(detector.network, detector.tuning, load(victim))
    if calibrate is not None:
        with open_table(calibrate, columns) as clean:
            threshold = calibrated_threshold([row["anomaly"] for row in _detections(detector, clean)], false_alarms)
    return detector if threshold is None else detector.with_threshold(threshold)


def _answers(detector: Detector, rows: list[Row]) -> list[dict[str, Any]]:
    found = zip(rows, detector.findings([row.input for row in rows]), strict=True)
    return [{"id": row.id, "text": editable_field(row.input)} | finding for row, finding in found]


def _detections(detector: Detector, table: Table, ray: int | None = None, done: int = 0) -> Iterator[dict[str, Any]]:
    chunks = ([row for row, _ in chunk] for chunk in table.chunks(_CHUNK, done))
    if ray is None:
        yield from track(
            chain.from_iterable(_answers(detector, rows) for rows in chunks), "scanning", table.count, done
        )
        return
    if detector.victim:
        raise UnfoolError("--ray does not go with --victim. Drop one of them.")
    # Sent whole, since the other machines may not have its folder.
    model, tokenizer, tuning = detector.network.copy().model.cpu(), detector.network.tokenizer, detector.tuning
    with workers(
        ray, lambda: partial(_answers, Detector(Network(model.to(default_device()), tokenizer), tuning))
    ) as spread:
        yield from track(chain.from_iterable(spread(chunks)), "scanning", table.count, done)


def detect(
    texts: Data, detector: Place | Detector = GENERAL, ray: int | None = None, **options: Any
) -> list[dict[str, Any]]:
    """For each text: its Degree of Anomaly, whether it is flagged, and the spans of its suspect words.

    `texts` is a list or a file. `options` are those of `unfool detect`, with underscores.
    """
    if isinstance(texts, str) and not (exists(texts) or names_hub_data(Path(texts))):  # noqa: PTH110 (a long text)
        raise UnfoolError(f"There is no file {texts!r:.60}. To scan one text, put it in a list: detect([text]).")
    if not isinstance(texts, str | PathLike) and not (texts := held_records(texts)):
        return []
    columns = columns_of(options)
    with open_table(texts, columns) as table:
        return list(_detections(open_detector(detector, columns=columns, **options), table, ray))


def detect_into(data: Data, out: Path, detector: Detector, columns: Columns, ray: int | None = None) -> tuple[int, int]:
    """Stream the answers to a JSON Lines file. Returns the numbers of rows and of flagged rows."""
    with open_table(data, columns) as table:
        victim = detector.victim and detector.victim.fingerprint
        job = digest([table.fingerprint, fingerprint_of(detector.network), detector.tuning, victim])
        count = write_resumably(out, job, partial(_detections, detector, table, ray))
    with out.open("rb") as lines:
        return count, sum(json.loads(line)["flagged"] for line in lines)


def score_detector(
    data: Data, out: Place, detector: Detector, columns: Columns, overwrite: bool = False
) -> dict[str, Any]:
    """Score the detector on texts that are known to be clean or attacked, and draw its plots in the folder `out`."""
    from unfool.reports.detection import SCORES, write_scores  # the plotting libraries are slow to import

    samples = require_both_kinds(read_samples(data, columns), data)
    with whole_folder(Path(out), overwrite, marker=SCORES) as folder:
        return write_scores(folder, detector, samples)
