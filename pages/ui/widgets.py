"""Widgets that show a value of the session, and report when the visitor changes it. Looking at one changes nothing."""

import math
import re
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

import streamlit as st

from knn_core.support import memory
from knn_core.support.errors import InputError
from knn_core.support.limits import MAX_MAGNITUDE
from knn_core.support.wording import quoted
from knn_core.tables import Source
from pages.ui import internals
from pages.ui.tabs import session
from pages.ui.work import guarded

type Change = Callable[[Any], object]

_keys = count()
_DEFAULTS = {"expander": "expanded", **dict.fromkeys(["segmented_control", "pills", "multiselect"], "default")}


def bound(
    widget: Callable[..., Any], label: str, value: Any, change: Change, read: Change = lambda x: x, **options: Any
) -> Any:
    """Show `value`, and call `change` with the new one when the visitor alters it.

    The value is the widget's default, so whenever the browser mounts it, as on opening a menu, it starts right. If the
    value changed in any other way than through this widget, the widget gets a new key, and so forgets the old one.
    """
    if isinstance(titles := options.get("options"), Mapping):  # each value with its title
        options |= {"options": list(titles), "format_func": titles.get}
    if widget.__name__ in ("selectbox", "radio"):
        options["index"] = options["options"].index(value) if value in options["options"] else None
    else:
        options.setdefault(_DEFAULTS.get(widget.__name__, "value"), value)

    name, shown = options.pop("key", label), st.session_state.setdefault("shown", {})
    shape = hash(repr([st.session_state.get("page"), titles, options.get("min_value"), options.get("max_value")]))
    key, *held = shown.get(name, [None])
    if held != [shape, value]:
        shown[name] = [key := f"{name} {next(_keys)}", shape, value]

    def changed() -> None:
        shown.pop(name, None)
        with guarded(_notice):
            shown[name] = [key, shape, new := read(st.session_state[key])]
            if new != value:
                change(new)

    return widget(label, key=key, on_change=changed, **options)


def choice(label: str, value: Any, titles: Mapping[Any, str], change: Change, **options: Any) -> None:
    bound(options.pop("widget", st.selectbox), label, value, change, options=titles, **options)


def optional_number(label: str, value: float | None, change: Change, whole: bool = True, **options: Any) -> None:
    """A number that may be left out. Streamlit's own field for that empties itself when Escape closes its menu."""

    def read(text: str) -> float | None:
        try:
            grouped = whole or re.fullmatch(r"\s*-?[1-9]\d{0,2}(,000)+\s*", text)  # 16,000 is no 16
            number = (int if whole else float)(text.replace(",", "" if grouped else ".").replace("−", "-"))
        except ValueError:
            number = math.nan
        if text.strip() and not (0 if whole else -MAX_MAGNITUDE) <= number <= MAX_MAGNITUDE:
            raise InputError(f"{quoted(text)} is not a {'whole ' * whole}number, so it was not used.")
        return number if text.strip() else None

    def text_input(label: str, value: float | None, **options: Any) -> None:
        st.text_input(label, "" if value is None else f"{value:.12g}", autocomplete="off", **options)

    bound(text_input, label, value, change, read, **options)


def remembered(widget: Callable[..., Any], label: str, usual: Any, **options: Any) -> Any:
    """A page's own control, which keeps its value while the visitor is on other pages."""
    controls, name = session().controls, options.setdefault("key", label)
    value = controls.get(name, usual)
    session().asked.add(name)
    if (titles := options.get("options")) is not None:
        value = [v for v in value if v in titles] if isinstance(value, list) else value if value in titles else usual
    elif "max_value" in options:
        value = min(value, options["max_value"])
    bound(widget, label, value, lambda new: controls.update({name: new}), **options)
    return value


def one_of[T](label: str, titles: Mapping[T, str], usual: T | None = None, **options: Any) -> T:
    usual = next(iter(titles)) if usual is None else usual
    return remembered(st.segmented_control, label, usual, options=titles, required=True, **options)


def sections(name: str, shows: Mapping[str, Callable[[], object]]) -> None:
    """Tabs, of which only the open one is worked out."""

    def tabs(label: str, value: str, **options: Any) -> None:
        with st.tabs(list(shows), default=value, **options)[list(shows).index(value)]:
            shows[value]()

    if session().controls.get(name) not in shows:
        session().controls.pop(name, None)
    remembered(tabs, name, next(iter(shows)))


def upload(label: str, use: Callable[[Source], object], several: bool = False, **options: Any) -> None:
    """A file is used once, as it arrives. The widget then empties, and Streamlit's copy is dropped."""
    turn = st.session_state.setdefault(f"uploads {label}", 0)
    given: Any = st.file_uploader(label, key=f"{label} {turn}", accept_multiple_files=several, **options)
    if files := given if several else [given] * bool(given):
        sources = [Source(file.name, file.getvalue()) for file in files]
        st.session_state[f"uploads {label}"] = turn + 1
        for file in files:
            internals.drop_upload(file.file_id)
        _use(use, lambda: Source.together(sources))


def paste(key: str, use: Callable[[Source], object]) -> None:
    with st.form(key, border=False):
        text = st.text_area("Cells copied from a spreadsheet, with their column names", height=140)
        if st.form_submit_button("Use these cells"):
            _use(use, lambda: Source("Pasted table", text.encode(errors="replace"), is_file=False))


def _use(use: Callable[[Source], object], given: Callable[[], Source]) -> None:
    with st.spinner("Reading the table", show_time=True), guarded(_notice):
        memory.claim(source := given(), len(source.data))  # even a file that is refused is kept, to be mended
        use(source)
    internals.drop_callbacks()
    st.rerun()


def _notice(message: str) -> None:
    session().notice = message
