"""Find the texts that fool a classifier, then stop them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from unfool.errors import UnfoolError

if TYPE_CHECKING:
    from unfool.api.auditing import audit, replay
    from unfool.api.detection import detect
    from unfool.api.evaluating import evaluate
    from unfool.api.hardening import harden
    from unfool.api.models import load
    from unfool.attacks.attack import Attack

__all__ = ["Attack", "UnfoolError", "audit", "detect", "evaluate", "harden", "load", "replay"]
_HOMES = {
    "Attack": "attacks.attack",
    "audit": "api.auditing",
    "detect": "api.detection",
    "evaluate": "api.evaluating",
    "harden": "api.hardening",
    "replay": "api.auditing",
    "load": "api.models",
}


def __getattr__(name: str) -> Any:
    """Import each part of the interface on first use, so that `import unfool` stays light."""
    if name not in _HOMES:
        raise AttributeError(f"module 'unfool' has no attribute {name!r}")
    return getattr(import_module(f"unfool.{_HOMES[name]}"), name)
