"""The function or endpoint behind a hardened folder that holds no classifier.

To open it is to run its code or to send it a token, and a folder may come from anyone. So a folder's
word for where its model is counts only on a machine where `harden` was given that model.
"""

from hashlib import sha256
from pathlib import Path

from huggingface_hub import cached_assets_path

from unfool.errors import UnfoolError


def _record(reference: str) -> Path:
    return cached_assets_path("unfool", "trusted") / sha256(ascii(reference).encode()).hexdigest()


def trust(reference: str) -> None:
    _record(reference).touch()


def require_trusted(reference: str, folder: Path) -> str:
    if not _record(reference).exists():
        raise UnfoolError(
            f"{folder} holds no classifier: it stands in front of {reference}. "
            "Give that model with --base, or in Python as unfool.load(folder, base=model)."
        )
    return reference
