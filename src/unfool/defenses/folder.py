"""The folder that holds a hardened model: safetensors and versioned JSON."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from unfool.defenses.detector import DETECTOR_LABELS, Detector
from unfool.defenses.universal import SUBSTITUTED_SHARE, universal
from unfool.errors import UnfoolError, require_choice
from unfool.models.classifier import Classifier
from unfool.models.network import Network
from unfool.models.transformer import CLASSIFIER, from_network
from unfool.storage import read_versioned, write_json
from unfool.text.spelling import Speller

FORMAT_VERSION = 1
MANIFEST = "unfool.json"
DEFENSES = ("universal",)


def is_hardened(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def save_universal(
    folder: Path, classifier: Network, detector: Network, threshold: float, word_counts: Mapping[str, int]
) -> None:
    classifier.save(folder / "classifier")
    detector.save(folder / "detector")
    write_json(folder / "words.json", word_counts)
    settings = {"defense": "universal", "threshold": threshold, "share": SUBSTITUTED_SHARE}
    write_json(folder / MANIFEST, {"version": FORMAT_VERSION} | settings)


def load_hardened(folder: Path, labels: Sequence[str] | None = None, precision: str = "auto") -> Classifier:
    manifest = read_versioned(folder / MANIFEST, FORMAT_VERSION)
    require_choice("defense", manifest["defense"], DEFENSES)
    if missing := [part for part in ("classifier", "detector", "words.json") if not (folder / part).exists()]:
        raise UnfoolError(f"{folder} lacks its {missing[0]}. Copy the whole folder that `unfool harden` wrote.")
    classifier = from_network(Network.load(folder / "classifier", CLASSIFIER), str(folder), labels, precision)
    speller = Speller(json.loads((folder / "words.json").read_bytes()))
    return universal(classifier, load_detector(folder, precision), speller, manifest["threshold"], manifest["share"])


def load_detector(path: Path, precision: str = "auto") -> Detector:
    """The detector in a hardened model's folder, or one in a folder of its own."""
    network = Network.load(path / "detector" if is_hardened(path) else path, CLASSIFIER)
    if tuple(network.model.config.id2label.values()) != DETECTOR_LABELS:
        raise UnfoolError(f"{path} is not a detector. Give a folder that `unfool harden` wrote.")
    return Detector(network, precision)
