"""The folder that holds a hardened model: safetensors and versioned JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from unfool.defenses.detector import Detector
from unfool.defenses.detector_folder import load_detector, save_detector
from unfool.defenses.parts import Design, Parts
from unfool.defenses.randomizers import AUTO_CLASSES, Helpers
from unfool.defenses.recipes import DEFENSES, helpers_of
from unfool.edits.synonyms import NeighbourTable
from unfool.errors import UnfoolError, require_choice
from unfool.models.classifier import Classifier
from unfool.models.network import Network
from unfool.models.transformer import CLASSIFIER, from_network
from unfool.storage import read_versioned, write_json
from unfool.text.spelling import Speller

FORMAT_VERSION = 1
MANIFEST = "unfool.json"


def is_hardened(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def save_hardened(
    folder: Path,
    design: Design,
    classifier: Network,
    detector: Detector,
    helpers: Helpers,
    word_counts: Mapping[str, int],
    table: NeighbourTable | None,
) -> None:
    classifier.save(folder / "classifier")
    save_detector(detector, folder / "detector")
    roles = [role for role in helpers_of(design) if getattr(helpers, role)]
    for role in roles:
        Network.load(getattr(helpers, role), AUTO_CLASSES[role]).save(folder / role)
    write_json(folder / "words.json", {"counts": word_counts, "synonyms": table})
    write_json(folder / MANIFEST, {"version": FORMAT_VERSION, "design": asdict(design), "helpers": roles})


def load_hardened(folder: Path, labels: Sequence[str] | None = None, precision: str = "auto") -> Classifier:
    manifest = read_versioned(folder / MANIFEST, FORMAT_VERSION)
    design, roles = Design(**manifest["design"]), manifest["helpers"]
    require_choice("defense", design.defense, DEFENSES)
    if missing := [part for part in ("classifier", "detector", "words.json", *roles) if not (folder / part).exists()]:
        raise UnfoolError(f"{folder} lacks its {missing[0]}. Copy the whole folder that `unfool harden` wrote.")
    classifier = from_network(Network.load(folder / "classifier", CLASSIFIER), str(folder), labels, precision)
    if precision == "auto" and classifier.precision == "bf16":  # it was fine-tuned in bf16, and answers in it too
        classifier = replace(classifier, exact=classifier.fast)
    words = json.loads((folder / "words.json").read_bytes())
    helpers = Helpers(**{role: str(folder / role) for role in roles})
    parts = Parts(design, classifier, load_detector(folder), Speller(words["counts"]), helpers, words["synonyms"])
    return DEFENSES[design.defense].build(parts)
