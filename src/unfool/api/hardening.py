"""Hardening a model."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from unfool.api.arguments import Place, columns_of, options_of
from unfool.api.models import Opening, open_model
from unfool.data.labels import split_labelled
from unfool.data.rows import Data, read_rows
from unfool.defenses.base_model import trust
from unfool.defenses.folder import MANIFEST
from unfool.hardening.build import Build
from unfool.hardening.options import Hardening
from unfool.models.victims.classifier import Classifier
from unfool.models.victims.function import names_python_object
from unfool.storage import whole_folder
from unfool.training.workshop import workshop_for


def harden(
    model: Any,
    data: Data,
    out: Place,
    defense: str = Hardening.defense,
    validation: Data | None = None,
    *,
    overwrite: bool = False,
    **options: Any,
) -> Classifier:
    """Build a defended copy of the model in the folder `out`, and return it loaded."""
    columns, opening = columns_of(options), Opening.taken_from(options)
    hardening = options_of(Hardening, options | {"defense": defense})
    rows = read_rows(data, columns)
    with workshop_for(Path(out)) as workshop, whole_folder(Path(out), overwrite, MANIFEST) as folder:
        victim = open_model(model, opening, rows)
        training, held_out = split_labelled(rows, validation, columns, victim.labels, hardening.seed)
        reference = victim.name
        if isinstance(model, str | PathLike) and names_python_object(reference):
            reference = str(Path(reference).resolve())
        labels = opening.labels if opening.for_label else victim.labels
        workshop.take_up(victim.fingerprint, training, hardening.training)
        build = Build(victim, training, held_out, hardening, workshop)
        build.save(folder, {"model": reference, "labels": labels, "for_label": opening.for_label})
    if victim.network:
        return open_model(out, Opening())
    if isinstance(model, str | PathLike) and reference in (str(model), str(Path(model).resolve())):
        trust(reference)
    return open_model(out, replace(opening, base=model, labels=None), rows)
