"""Errors that the user can put right."""

from collections.abc import Collection
from importlib.util import find_spec


class UnfoolError(Exception):
    """Its message gives the value at fault, the likely cause and the remedy."""


class ModelError(UnfoolError):
    """A model raised, or gave an answer that cannot be read."""


def require_choice(kind: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise UnfoolError(f"Unknown {kind} {value!r}. Choose one of: {', '.join(choices)}.")


def require_extra(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise UnfoolError(f"This needs {missing[0]}, which is not installed. Run: pip install 'unfool[{extra}]'")
