"""A detector on disk: a transformers folder or an adapter over a Hub encoder, and detector.json."""

from dataclasses import asdict
from pathlib import Path

from safetensors.torch import load_file, save_file

from unfool.defenses.detector import OUTPUTS, Detector, Tuning
from unfool.errors import UnfoolError
from unfool.models.engine.adapter import apply_adapter, extract_adapter
from unfool.models.engine.network import Network
from unfool.storage import read_versioned, write_json

FORMAT_VERSION = 1
MANIFEST, _ADAPTER = "detector.json", "adapter.safetensors"
GENERAL = "general"
GENERAL_FOLDER = Path(__file__).parent.parent / "assets" / "detector"
_TAGGER = "AutoModelForTokenClassification"


def find_detector(name: str | Path) -> Path | None:
    """The shipped detector's folder, a detector's own, or the one inside a hardened model."""
    places = [GENERAL_FOLDER] if name == GENERAL else [Path(name), Path(name) / "detector"]
    return next((place for place in places if (place / MANIFEST).is_file()), None)


def load_detector(name: str | Path = GENERAL) -> Detector:
    if not (folder := find_detector(name)):
        raise UnfoolError(
            f"{name} holds no detector. Give `general`, or a folder from `unfool train detector` or `unfool harden`."
        )
    manifest = read_versioned(folder / MANIFEST, FORMAT_VERSION)
    if "encoder" in manifest:
        network = untrained_network(manifest["encoder"])
        apply_adapter(network.model, load_file(folder / _ADAPTER))
    else:
        network = Network.load(folder, _TAGGER)
    return Detector(network, Tuning(**manifest["tuning"]))


def starting_detector(name: str, seed: int = 0) -> Detector:
    """A detector to go on training, or a new one on an encoder."""
    return load_detector(name) if find_detector(name) else Detector(untrained_network(name, seed))


def untrained_network(encoder: str, seed: int = 0) -> Network:
    """A pretrained encoder with a new head, which starts out suspecting no word."""
    network = Network.load_to_train(encoder, _TAGGER, seed, id2label=dict(enumerate(OUTPUTS)))
    network.model.classifier.bias.data.fill_(-3)
    return network


def save_detector(detector: Detector, folder: Path) -> None:
    detector.network.save(folder)
    write_json(folder / MANIFEST, {"version": FORMAT_VERSION, "tuning": asdict(detector.tuning)})


def save_as_adapter(detector: Detector, folder: Path, encoder: str, rank: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    save_file(extract_adapter(detector.network.model, untrained_network(encoder).model, rank), folder / _ADAPTER)
    write_json(folder / MANIFEST, {"version": FORMAT_VERSION, "encoder": encoder, "tuning": asdict(detector.tuning)})
