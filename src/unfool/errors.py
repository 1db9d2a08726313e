"""Errors that the user can put right."""

from collections.abc import Collection


class UnfoolError(Exception):
    """Its message gives the value at fault, the likely cause and the remedy."""


class ModelError(UnfoolError):
    """A model raised, or gave an answer that cannot be read."""


def require_choice(kind: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise UnfoolError(f"Unknown {kind} {value!r}. Choose one of: {', '.join(choices)}.")
