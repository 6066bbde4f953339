"""Faster forms of a few plain functions. They give the same numbers, and no model needs to know of them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, cast

from lib.sources import edited_modules

VERSION = 3  # Raise it when a kernel adds up in another order, and so rounds differently.
_PLAIN = ContextVar("plain", default=False)


@contextmanager
def plain_pytorch() -> Iterator[None]:
    """A block in which every function runs as it is written. This is the benchmark's baseline."""
    token = _PLAIN.set(True)
    try:
        yield
    finally:
        _PLAIN.reset(token)


def faster[Function: Callable[..., Any]](kernel: Callable[..., Any]) -> Callable[[Function], Function]:
    """Run a kernel in a plain function's place, unless someone has changed that function or one that it calls."""

    def decorate(plain: Function) -> Function:
        names, edited = plain.__globals__, plain.__module__ in edited_modules()
        called = {name: names[name] for name in plain.__code__.co_names if name in names}

        @wraps(plain)
        def either(*arguments: Any, **options: Any) -> Any:
            changed = edited or any(names[name] is not function for name, function in called.items())
            return (plain if changed or _PLAIN.get() else kernel)(*arguments, **options)

        return cast(Function, either)

    return decorate
