"""Find the texts that fool a classifier, then stop them."""

from typing import TYPE_CHECKING, Any

from unfool.errors import UnfoolError

if TYPE_CHECKING:
    from unfool.api import Attack, audit, harden, load

__all__ = ["Attack", "UnfoolError", "audit", "harden", "load"]


def __getattr__(name: str) -> Any:
    """Import the interface on first use, so that `import unfool` stays light."""
    if name not in __all__:
        raise AttributeError(f"module 'unfool' has no attribute {name!r}")
    from unfool import api

    return getattr(api, name)
