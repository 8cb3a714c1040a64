"""The lessons, in the order of their file names. Each has a `SHORT` name, a `TITLE` and a `show()`."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType


@cache
def all_lessons() -> list[ModuleType]:
    return [import_module(f"{__name__}.{name}") for name in sorted(module.name for module in iter_modules(__path__))]
