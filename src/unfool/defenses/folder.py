"""The folder that holds a hardened model: safetensors and versioned JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from unfool.defenses.detector_folder import load_detector, save_detector
from unfool.defenses.parts import Design, Guarding, Parts
from unfool.defenses.randomizers import AUTO_CLASSES, Helpers
from unfool.defenses.recipes import DEFENSES, helpers_of
from unfool.errors import UnfoolError, require_choice
from unfool.models.engine.network import Network
from unfool.models.victims.classifier import Classifier, renamed
from unfool.models.victims.transformer import CLASSIFIER, from_network, in_bf16
from unfool.storage import read_versioned, write_json
from unfool.text.spelling import Speller

FORMAT_VERSION = 2  # 1 had no guard, and always a classifier of its own
MANIFEST = "unfool.json"


def is_hardened(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def save_hardened(folder: Path, parts: Parts, base: dict[str, Any]) -> None:
    """A classifier that has no network stays where it is, and `base` says how to open it."""
    classifier, helpers = parts.classifier, parts.helpers
    roles = [role for role in helpers_of(parts.design) if getattr(helpers, role)]
    manifest = {"version": FORMAT_VERSION, "design": asdict(parts.design), "helpers": roles}
    if classifier.network:
        classifier.network.save(folder / "classifier")
    else:
        manifest["base"] = base
    save_detector(parts.detector, folder / "detector")
    for role in roles:
        Network.load(getattr(helpers, role), AUTO_CLASSES[role]).save(folder / role)
    write_json(folder / "words.json", {"counts": parts.speller.own_counts, "synonyms": parts.table})
    write_json(folder / MANIFEST, manifest | {"guarding": asdict(parts.guarding)})


def base_of(folder: Path) -> dict[str, Any] | None:
    """The `model`, `labels` and `for_label` that a folder with no classifier of its own stands in front of."""
    return read_versioned(folder / MANIFEST, FORMAT_VERSION).get("base")


def as_served(classifier: Classifier) -> Classifier:
    """A hardened network was fine-tuned in bf16 where the hardware has it, and answers in it too."""
    return replace(twin, exact=twin.fast) if (twin := in_bf16(classifier)) else classifier


def load_parts(
    folder: Path, labels: Sequence[str] | None = None, precision: str = "auto", base: Classifier | None = None
) -> Parts:
    manifest = read_versioned(folder / MANIFEST, FORMAT_VERSION)
    design, roles = Design(**manifest["design"]), manifest["helpers"]
    require_choice("defense", design.defense, DEFENSES)
    needed = [*([] if base else ["classifier"]), "detector", "words.json", *roles]
    if missing := [part for part in needed if not (folder / part).exists()]:
        raise UnfoolError(f"{folder} lacks its {missing[0]}. Copy the whole folder that `unfool harden` wrote.")
    if base is None:
        base = from_network(Network.load(folder / "classifier", CLASSIFIER), str(folder), None, precision)
        base = as_served(base) if precision == "auto" else base
    words = json.loads((folder / "words.json").read_bytes())
    return Parts(
        design,
        replace(base, name=str(folder), labels=renamed(base.labels, labels)),
        load_detector(folder),
        Speller(words["counts"]),
        Helpers(**{role: str(folder / role) for role in roles}),
        words["synonyms"],
        Guarding(**manifest.get("guarding", {})),
    )
