"""A hash of a model's code, so that any edit gives new runs, and never touches those of the model as we shipped it.

It is taken from the live functions, not from files, because a class in a notebook has no file.
"""

import dis
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib

from data_prep.storage import digest
from lib.sources import edited_modules

# Packages can be installed in several places at once, but always in a folder with one of these names.
PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
FOLLOWED = ("lib.models.", "lib.nn.", "lib.coders.")
# Where a class keeps a function that is not a plain method.
WRAPPERS = ("fget", "func", "__func__", "__wrapped__")


def is_ours(thing: Any) -> bool:
    return thing.__module__.startswith(("lib.", "data_prep."))


def _codes(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


class _Walk:
    """Follows a class to all the code that it can reach, and keeps `parts` of whatever is not as we shipped it."""

    def __init__(self, model: type) -> None:
        self.home, self.edited = model.__module__.partition(".")[0], edited_modules()
        self.parts: list[object] = []
        self.seen: dict[int, object] = {}
        self.visit(model, keep=False)

    def _is_users(self, module_name: str) -> bool:
        if module_name.startswith(("lib.", "data_prep.")):
            return module_name in self.edited
        file = getattr(sys.modules.get(module_name), "__file__", None) or ""
        package = module_name.partition(".")[0]
        is_library = package in sys.stdlib_module_names or not PACKAGE_FOLDERS.isdisjoint(Path(file).parts)
        return package == self.home or not is_library

    def visit(self, thing: Any, keep: bool) -> None:
        """`keep` says that the code which led here is the user's, so that the values it uses count too."""
        if isinstance(thing, type | FunctionType):
            self._visit_code(thing, keep)
        elif isinstance(thing, property | staticmethod | classmethod) or hasattr(thing, "attrname"):
            self.visit(next(getattr(thing, name) for name in WRAPPERS if hasattr(thing, name)), keep)
        elif isinstance(thing, dict | list | tuple) and len(thing) < 100:
            for item in thing.items() if isinstance(thing, dict) else thing:
                self.visit(item, keep)
        elif keep:
            self.parts.append(_value(thing))

    def _visit_code(self, thing: Any, keep: bool) -> None:
        module = getattr(thing, "__globals__", {}).get("__name__") or thing.__module__
        users = self._is_users(module)
        if keep or users:
            self.parts.append(thing.__qualname__)
        if id(thing) in self.seen:
            return
        self.seen[id(thing)] = thing
        if wrapped := getattr(thing, "__wrapped__", None):
            self.visit(wrapped, keep)
        if not users and not module.startswith(FOLLOWED):
            return
        self.parts += [getattr(sys.modules.get(module), "__source__", "")] * users
        if isinstance(thing, type):
            generated = hasattr(thing, "__dataclass_fields__") or hasattr(thing, "_fields")
            for name, member in vars(thing).items():
                if not name.startswith("_") or (isinstance(member, FunctionType) and not generated):
                    self.parts += [name] * users
                    self.visit(member, users)
            self.visit(thing.__bases__, users)
        else:
            self._visit_function(thing, users)

    def _visit_function(self, function: FunctionType, users: bool) -> None:
        for code in _codes(function.__code__):
            if users:
                constants = [_value(value) for value in code.co_consts if not isinstance(value, CodeType)]
                self.parts.append((code.co_code.hex(), code.co_names, constants))
            for step in dis.get_instructions(code):
                if step.opname == "LOAD_GLOBAL" and step.argval in function.__globals__:
                    used = function.__globals__[step.argval]
                    if isinstance(used, ModuleType) and self._is_users(used.__name__):
                        used = [getattr(used, name) for name in code.co_names if hasattr(used, name)]
                    self.visit(used, users)
        if users:
            cells = [cell.cell_contents for cell in function.__closure__ or ()]
            self.visit([cells, function.__defaults__, function.__kwdefaults__], users)


def _value(thing: Any) -> str:
    if isinstance(thing, ModuleType):
        return thing.__name__
    if isinstance(thing, set | frozenset):
        return repr(sorted(map(repr, thing)))
    try:
        return joblib.hash(thing.detach().cpu().numpy() if hasattr(thing, "detach") else thing)
    except Exception:  # Such as an open file, or a lock. It holds no number that decides a result.
        return type(thing).__name__


def fingerprint(model: type) -> str:
    """Empty for one of our models that nobody has changed."""
    parts = _Walk(model).parts
    return digest(parts)[:12] if parts else ""
