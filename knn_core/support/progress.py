"""Progress reports from long work. A listener that raises abandons the work."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

type Listener = Callable[[float], None]

_listener: ContextVar[Listener] = ContextVar("listener", default=lambda share: None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Call `listener` with the share done, from 0 to 1, while the block runs."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(share: float) -> None:
    _listener.get()(share)


@contextmanager
def stage(start: float, stop: float) -> Iterator[None]:
    """Count the block as the part of the current job from `start` to `stop`."""
    outer = _listener.get()
    outer(start)
    with listening(lambda share: outer(start + share * (stop - start))):
        yield


def step(number: int, count: int) -> AbstractContextManager[None]:
    """Count the block as one of `count` equal parts of the current job."""
    return stage(number / count, (number + 1) / count)
