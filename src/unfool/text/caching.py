"""Remembering what was worked out for a word."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def word_cache(size: int, longest: int = 64) -> Callable[[F], F]:
    """`lru_cache` for short strings alone, so that a service cannot be filled up with endless words."""

    def decorate(function: F) -> F:
        cached = lru_cache(size)(function)

        @wraps(function)
        def call(word: str, *more: Any, **named: Any) -> Any:
            return (cached if len(word) <= longest else function)(word, *more, **named)

        return cast(F, call)

    return decorate
