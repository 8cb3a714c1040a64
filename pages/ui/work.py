"""Running a page's work: with progress when it is long, and with a message, never a traceback, when it fails."""

import logging
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import streamlit as st

from knn_core.support import progress
from knn_core.support.errors import InputError
from pages.ui import room
from pages.ui.text import plain

UNEXPECTED = "Something went wrong. Your data is still here; try other settings."

_QUIET_SECONDS = 0.4
_UPDATE_SECONDS = 0.1
_LONG_SECONDS = 1.0


@contextmanager
def guarded(say: Callable[[str], object] = lambda message: st.error(plain(message))) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        say(str(error))
    except MemoryError:
        say("There is not enough memory for this table with these settings.")
    except Exception as error:
        # The exception's own text is left out of the log, because it may quote the visitor's data.
        where = "".join(traceback.format_tb(error.__traceback__))
        logging.getLogger("knn_lab").error("%s\n%s", type(error).__name__, where)
        say(UNEXPECTED)


def fragment(show: Callable[..., None]) -> Callable[..., None]:
    """A part of a page that reruns on its own, and so needs its own guard."""

    @wraps(show)
    def show_guarded(*arguments: Any, **options: Any) -> None:
        with guarded():
            show(*arguments, **options)

    return st.fragment(show_guarded)


def _time_left(elapsed: float, share: float) -> str:
    if elapsed < 5 or share <= 0:
        return ""
    seconds = elapsed * (1 - share) / share
    return f", about {seconds / 60:.0f} min left" if seconds > 90 else f", about {seconds:.0f} s left"


@contextmanager
def progress_bar(text: str) -> Iterator[None]:
    """Show progress. Each update is also where Streamlit abandons the work, if a control has changed meanwhile."""
    place, shown = st.empty(), None
    started = resumed = time.monotonic()
    due = started + _QUIET_SECONDS
    room.check_in()

    def show(share: float) -> None:
        nonlocal due, shown, resumed
        now = time.monotonic()
        if now >= due:
            due = now + _UPDATE_SECONDS
            shown = shown or place.container(key=f"progress-{time.monotonic_ns()}").empty()
            shown.progress(min(1.0, share), f"{text}: {share:.0%}{_time_left(now - started, share)}")
        if now > started + _LONG_SECONDS and room.is_crowded():
            time.sleep(min(0.3, 4 * (now - resumed)))  # a long job leaves a core to the others in the room
        resumed = time.monotonic()

    try:
        with progress.listening(show):
            yield
    finally:
        if shown:
            place.empty()
