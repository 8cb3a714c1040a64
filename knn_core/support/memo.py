"""A cache that belongs to one visitor and cannot grow: it keeps only the latest result in each slot."""

from collections.abc import Callable, Hashable
from typing import Any


class Memo:
    def __init__(self) -> None:
        self._slots: dict[Hashable, tuple[Any, Any]] = {}

    def get[T](self, slot: Hashable, key: Any, make: Callable[[], T]) -> T:
        """The result of `make`, which is called only if `key` differs from the slot's last one."""
        held = self._slots.get(slot)
        if held is None or held[0] != key:
            held = self._slots[slot] = (key, make())
        return held[1]

    def call[T](self, function: Callable[..., T], *arguments: Any) -> T:
        """`function(*arguments)`, with the function as its slot."""
        return self.get(function, arguments, lambda: function(*arguments))
