"""Widgets whose values live in the visit, so that they carry across pages and can be set from elsewhere."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from knn_core.tables import Source
from pages.ui.state import visit
from pages.ui.work import guarded

T = TypeVar("T")


def bound(widget: Callable[..., Any], label: str, value: Any, change: Callable[[Any], object], **options: Any) -> Any:
    """Show `value`, and call `change` with the new one when the visitor alters it."""
    if isinstance(named := options.get("options"), Mapping):  # each value with its title
        options |= {"options": list(named), "format_func": named.get}
    # On another page or with other bounds or options it is another widget, and must be given its value afresh.
    titles = hash(tuple(map(options.get("format_func", str), options.get("options", ()))))
    place = (st.session_state.get("page"), options.get("min_value"), options.get("max_value"), titles)
    key, unconfirmed = f"{options.pop('key', label)} {place}", st.session_state.setdefault("unconfirmed", set())
    if key not in st.session_state or st.session_state[key] != value or key in unconfirmed:
        st.session_state[key] = value
        unconfirmed.add(key)

    def changed() -> None:
        with guarded(lambda message: setattr(visit(), "notice", message)):
            change(st.session_state[key])

    return widget(label, key=key, on_change=changed, **options)


@contextmanager
def on_page(name: str) -> Iterator[None]:
    """A run that is cut short may never reach the browser, so the values that it set are set again by the next."""
    st.session_state["page"] = name
    yield
    st.session_state["unconfirmed"] = set()


def optional_number(label: str, step: Any = 1, **options: Any) -> None:
    """A number field that may be left empty."""
    st.number_input(label, value=None, step=step, **options)


def choice(label: str, value: Any, titles: Mapping[Any, str], change: Callable[[Any], object], **options: Any) -> None:
    widget = options.pop("widget", st.selectbox)
    bound(widget, label, value, change, options=titles, **options)


def remembered(widget: Callable[..., Any], label: str, usual: Any, **options: Any) -> Any:
    """A page's own control, which keeps its value while the visitor is on other pages."""
    choices, name = visit().choices, options.setdefault("key", label)
    value = choices.get(name, usual)
    if (titles := options.get("options")) is not None:
        value = [v for v in value if v in titles] if isinstance(value, list) else value if value in titles else usual
    elif "max_value" in options:
        value = min(value, options["max_value"])
    bound(widget, label, value, lambda new: choices.update({name: new}), **options)
    return value


def one_of(label: str, titles: Mapping[T, str], usual: T | None = None, **options: Any) -> T:
    usual = next(iter(titles)) if usual is None else usual
    return remembered(st.segmented_control, label, usual, options=titles, required=True, **options)


def upload(label: str, **options: Any) -> Source | None:
    """A file, the once that it has just been uploaded. The widget then empties, and Streamlit's copy is dropped."""
    turn = st.session_state.setdefault(f"uploads {label}", 0)
    place = st.empty()
    file = place.file_uploader(label, key=f"{label} {turn}", **options)
    if file is None:
        return None
    place.file_uploader(label, key=f"{label} {turn + 1}", **options)
    st.session_state[f"uploads {label}"] = turn + 1
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
    return Source(file.name, file.getvalue())


def paste(key: str) -> Source | None:
    with st.form(key, border=False):
        text = st.text_area("Cells copied from a spreadsheet, with their column names", height=140)
        return (
            Source("Pasted table", text.encode(errors="replace")) if st.form_submit_button("Use these cells") else None
        )
