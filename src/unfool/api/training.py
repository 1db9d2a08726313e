"""Training classifiers, paraphrase encoders, answerers and detectors."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from unfool.api.arguments import Place, columns_of, options_of
from unfool.api.models import Opening, open_model
from unfool.data.detection import has_both_kinds, read_samples
from unfool.data.labels import class_names, match_labels, split_labelled
from unfool.data.questions import read_questions
from unfool.data.rows import Columns, Data, Row, read_rows, set_aside
from unfool.defenses import detector_folder
from unfool.edits.distractors import Distractors
from unfool.edits.scrambles import scrambled_pairs
from unfool.errors import UnfoolError, require_choice
from unfool.evaluation.answers import answer_scores
from unfool.evaluation.predictions import clean_accuracy
from unfool.evaluation.scoring import figures_of
from unfool.hardening.detectors import DetectorBuild, DetectorOptions
from unfool.models.engine.network import Network
from unfool.models.victims.answering import ANSWERER, Answerer
from unfool.models.victims.transformer import fingerprint_of, from_network
from unfool.storage import whole_folder, write_json
from unfool.training import paraphrase
from unfool.training.answering import fit_answerer
from unfool.training.blending import shrink
from unfool.training.classifier import fit_classifier, new_classifier
from unfool.training.fit import Schedule
from unfool.training.workshop import Workshop, leads, workshop_for

_WEIGHTS = "model.safetensors"
_MOST_HELD_OUT = 500
_ANYWHERE = 0.5  # of distractors; were all at the end, the model would only learn to skip the last sentence


@contextmanager
def _training_into(out: Place, overwrite: bool, marker: str) -> Iterator[tuple[Path, Workshop]]:
    """A folder to fill, which also gets the loss curve, and a place for checkpoints."""
    from unfool.reports.losses import plot_losses  # the plotting libraries are slow to import

    target = whole_folder(Path(out), overwrite, marker) if leads() else TemporaryDirectory()
    with workshop_for(Path(out)) as workshop, target as place:
        yield Path(place), workshop
        write_json(Path(place) / "loss.json", workshop.losses)
        plot_losses(Path(place) / "loss.png", workshop.losses)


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
    with _training_into(out, overwrite, _WEIGHTS) as (folder, workshop):
        network = new_classifier(model, labels or class_names(row.label for row in rows), schedule.seed)
        names = from_network(network, model).labels
        training, held_out = split_labelled(rows, validation, columns, names, schedule.seed)
        workshop.take_up(fingerprint_of(network), training, schedule)
        inputs, classes = [row.input for row in training], [row.label for row in training]
        network = fit_classifier(network, inputs, classes, schedule, "training", workshop)
        network.save(folder)
        return _counts(network, training, schedule) | {
            "unlabelled": len(rows) - len(match_labels(rows, names)),
            **clean_accuracy(from_network(network, str(out)), held_out),
        }


def _counts(network: Network, rows: Sequence[Row], schedule: Schedule) -> dict[str, Any]:
    return {
        "trained_on": len(rows),
        "truncated": network.count_too_long([row.input for row in rows], schedule.max_length),
    }


def _paraphrase_pairs(data: Data, columns: Columns, rng: Random) -> tuple[list[Row], int]:
    """A file's labelled pairs, or pairs made from its single texts; and how many rows gave none.

    Pairs that were made from one text have the same negative id.
    """
    rows = read_rows(data, columns, labelled=False)
    if not isinstance(rows[0].input, str):
        return (pairs := match_labels(rows, paraphrase.CLASSES)), len(rows) - len(pairs)
    made = [[Row(-1 - row.id, *pair) for pair in scrambled_pairs(str(row.input), rng)] for row in rows]
    return [pair for pairs in made for pair in pairs], made.count([])


def train_paraphrase(
    model: str,
    data: Sequence[Data],
    out: Place,
    validation: Data | None = None,
    *,
    recipe: str = "ours",
    overwrite: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Teach an encoder to tell paraphrases from scrambles, and save it with no head."""
    require_choice("recipe", recipe, ("ours", "paper"))
    columns = columns_of(options)
    schedule = options_of(Schedule, options)
    rng = Random(schedule.seed)
    found = [_paraphrase_pairs(source, columns, rng) for source in data]
    if len({row.label for pairs, _ in found for row in pairs}) < 2:
        raise UnfoolError(
            "This needs pairs labelled 1 for a paraphrase and 0 for none, or English sentences to scramble."
        )
    training = [row for pairs, _ in found for row in pairs]
    if validation is None:
        training, held_out = set_aside(training, lambda row: row.id if row.id < 0 else row.input[0], schedule.seed)
    else:
        held_out, _ = _paraphrase_pairs(validation, columns, rng)
    with _training_into(out, overwrite, _WEIGHTS) as (folder, workshop):
        network = paraphrase.new_comparer(model, schedule.seed)
        workshop.take_up(fingerprint_of(network), training, schedule, recipe)
        network = paraphrase.fit_comparer(network, training, schedule, recipe == "ours", workshop)
        paraphrase.without_head(network, model).save(folder)
        right = np.array(paraphrase.compares_right(network, held_out, recipe == "ours"))
        unusable = sum(count for _, count in found)
        return _counts(network, training, schedule) | {"unusable": unusable} | figures_of({"accuracy": right})


def train_qa(
    model: str,
    data: Sequence[Data],
    out: Place,
    validation: Data | None = None,
    *,
    distractors: float = 0.0,
    keep: float = 1.0,
    overwrite: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Fine-tune for extractive question answering. A share of the contexts may each get a distracting sentence."""
    if not 0 <= distractors <= 1:
        raise UnfoolError(f"--distractors is {distractors}; give a share of the rows, such as 0.5.")
    if not 0 < keep <= 1:
        raise UnfoolError(f"--keep is {keep}; give a share above 0 and up to 1.")
    columns = columns_of(options)
    schedule = options_of(Schedule, {"batch_size": 16} | options)
    questions = [question for source in data for question in read_questions(source, columns)]
    if validation is None:
        _, aside = set_aside([one for one in questions if one.span], lambda one: one.context, schedule.seed)
        contexts = {one.context for one in aside[:_MOST_HELD_OUT]}
        held_out = [one for one in aside if one.context in contexts]
        questions = [one for one in questions if not (one.span and one.context in contexts)]
    else:
        held_out = [one for one in read_questions(validation, columns) if one.answers]
    rng, source = Random(schedule.seed), Distractors(questions)
    changed = [
        source.added(one, rng, rng.random() < _ANYWHERE) if rng.random() < distractors else None for one in questions
    ]
    training = [new or old for new, old in zip(changed, questions, strict=True)]
    with _training_into(out, overwrite, _WEIGHTS) as (folder, workshop):
        start = Network.load_to_train(model, ANSWERER, schedule.seed, num_labels=2)
        workshop.take_up(fingerprint_of(start), training, schedule)
        network, counts = fit_answerer(start, training, schedule, workshop)
        shrink(network, start, keep)
        network.save(folder)
        score = figures_of(answer_scores(Answerer(network, schedule.max_length), held_out))
        return dict(counts) | {"distracted": len(changed) - changed.count(None)} | score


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
    with _training_into(out, overwrite, detector_folder.MANIFEST) as (folder, workshop):
        build = DetectorBuild(model, settings, workshop)
        if victim is None:
            samples = [sample for source in data for sample in read_samples(source, columns)]
            if validation is None:
                training, held_out = set_aside(samples, lambda sample: sample.original or sample.text, settings.seed)
            else:
                training, held_out = samples, read_samples(validation, columns)
            workshop.take_up(model, training, settings)
            detector = build.trained(training)
        else:
            rows = [row for source in data for row in read_rows(source, columns)]
            attacked = open_model(victim, Opening(labels), rows)
            kept, aside = split_labelled(rows, validation, columns, attacked.labels, settings.seed)
            training, held_out = build.attacked(attacked, kept), build.attacked(attacked, aside)
            workshop.take_up(model, training, settings)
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
