"""Hardening a model, and training classifiers and detectors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from unfool.api.arguments import Place, columns_of, options_of
from unfool.api.models import load, load_for
from unfool.data.detection import has_both_kinds, read_samples
from unfool.data.labels import class_names, match_labels
from unfool.data.rows import Columns, Data, Row, read_rows, set_aside
from unfool.defenses import detector_folder
from unfool.defenses.folder import MANIFEST
from unfool.errors import UnfoolError
from unfool.evaluation.predictions import clean_accuracy
from unfool.hardening.build import Build
from unfool.hardening.detectors import DetectorBuild, DetectorOptions
from unfool.hardening.options import Hardening
from unfool.models.classifier import Classifier
from unfool.models.transformer import from_network
from unfool.storage import whole_folder
from unfool.training.classifier import fit_classifier, new_classifier
from unfool.training.fit import Schedule
from unfool.training.workshop import Workshop, workshop_for


def _split(
    rows: list[Row], validation: Data | None, columns: Columns, names: Sequence[str], seed: int
) -> tuple[list[Row], list[Row]]:
    if validation is None:
        return set_aside(match_labels(rows, names), lambda row: row.input, seed)
    return match_labels(rows, names), match_labels(read_rows(validation, columns), names)


def harden(
    model: Any,
    data: Data,
    out: Place,
    defense: str = Hardening.defense,
    validation: Data | None = None,
    *,
    labels: Sequence[str] | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Classifier:
    """Build a defended copy of the model in the folder `out`, and return it loaded."""
    columns = columns_of(options)
    hardening = options_of(Hardening, options | {"defense": defense})
    rows = read_rows(data, columns)
    with whole_folder(Path(out), overwrite, MANIFEST) as folder:
        victim = load_for(model, labels, "auto", rows)
        training, held_out = _split(rows, validation, columns, victim.labels, hardening.seed)
        with workshop_for(Path(out), victim.fingerprint, training, hardening.training) as workshop:
            Build(victim, training, held_out, hardening, workshop).save(folder)
    return load(out)


def train_classifier(
    model: str,
    data: Sequence[Data],
    out: Place,
    validation: Data | None = None,
    *,
    labels: Sequence[str] | None = None,
    overwrite: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Fine-tune an encoder on one or more data sets, save it for plain transformers, and return its score."""
    columns = columns_of(options)
    schedule = options_of(Schedule, options)
    rows = [row for source in data for row in read_rows(source, columns)]
    if len({type(row.input) for row in rows}) > 1:
        raise UnfoolError("Some files hold single texts and others pairs. Train on one kind.")
    with whole_folder(Path(out), overwrite, "model.safetensors") as folder:
        network = new_classifier(model, labels or class_names(row.label for row in rows), schedule.seed)
        training, held_out = _split(rows, validation, columns, from_network(network, model).labels, schedule.seed)
        inputs, classes = [row.input for row in training], [row.label for row in training]
        network = fit_classifier(network, inputs, classes, schedule, "training", Workshop())
        network.save(folder)
        unlabelled = len(rows) - len(training) - (len(held_out) if validation is None else 0)
        return {"trained_on": len(training), "unlabelled": unlabelled} | clean_accuracy(
            from_network(network, str(out)), held_out
        )


def train_detector(
    model: str,
    data: Sequence[Data],
    out: Place,
    validation: Data | None = None,
    *,
    victim: Any = None,
    labels: Sequence[str] | None = None,
    size_curve: bool = False,
    overwrite: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Train a detector from an encoder or from another detector, and return its scores on validation texts.

    With a `victim`, the data holds that classifier's labelled rows, and attacks on them supply the attacked texts.
    """
    from unfool.reports.detection import plot_sizes, write_scores  # the plotting libraries are slow to import

    columns = columns_of(options)
    settings = options_of(DetectorOptions, options)
    if victim is None and (settings.rounds or {"attack", "attack_rows"} & set(options)):
        raise UnfoolError("--attack, --attack-rows and --rounds need a classifier to attack. Add --victim MODEL.")
    with whole_folder(Path(out), overwrite, detector_folder.MANIFEST) as folder:
        build = DetectorBuild(model, settings)
        if victim is None:
            samples = [sample for source in data for sample in read_samples(source, columns)]
            if validation is None:
                training, held_out = set_aside(samples, lambda sample: sample.original or sample.text, settings.seed)
            else:
                training, held_out = samples, read_samples(validation, columns)
            detector = build.trained(training)
        else:
            rows = [row for source in data for row in read_rows(source, columns)]
            attacked = load_for(victim, labels, "auto", rows)
            kept, aside = _split(rows, validation, columns, attacked.labels, settings.seed)
            training, held_out = build.attacked(attacked, kept), build.attacked(attacked, aside)
            detector = build.retrained(build.trained(training), training, attacked, kept)
        detector_folder.save_detector(detector, folder)
        if not has_both_kinds(held_out):
            return {"trained_on": len(training), "examples": 0}
        scores = write_scores(folder / "scores", detector, held_out)
        if size_curve:
            plot_sizes(
                folder / "scores", [*build.accuracy_by_size(training, held_out), (len(training), scores["accuracy"])]
            )
        return {"trained_on": len(training)} | scores
