"""The Data page's menus for types, rows, classes and logarithms, and the steps that they led to."""

from functools import partial
from typing import Any

import streamlit as st

from knn_core.output.figures.features import before_and_after
from knn_core.project.files import Files
from knn_core.project.steps import steps
from knn_core.support.wording import counted, named
from knn_core.tables import Choices
from knn_core.tables.cells.orders import natural_order
from knn_core.tables.table import CATEGORY, NUMBER, ORDERED
from pages.ui import controls, downloads
from pages.ui.features import narrowed
from pages.ui.session import TRAINING
from pages.ui.tabs import session
from pages.ui.text import plain
from pages.ui.widgets import bound, choice, remembered

_MOST_COLUMNS, _MOST_CLASSES, _MOST_LEVELS = 300, 30, 60
_GUESS, _REFUSED, _NONE = "guess", "refused choice", "none"
_TYPES = {_GUESS: "Work it out", NUMBER: "Number", CATEGORY: "Category", ORDERED: "Ordered"}


def _choose(field: str, typed: Any, **choices: Any) -> None:
    """A choice that cannot be used stays in its `field`, with the reason beneath it."""
    current = session()
    assert current.files is not None
    current.choose(current.files, label=current.project.dataset.label, **choices)
    refusal = current.refused.pop(TRAINING, None)
    current.controls[_REFUSED] = refusal and (current.files, field, typed, refusal.why)


def _pending(field: str, usual: Any) -> tuple[Any, str]:
    current = session()
    refused = current.controls.get(_REFUSED)
    return refused[2:] if refused and refused[:2] == (current.files, field) else (usual, "")


def _say(why: str) -> None:
    if why:
        st.error(plain(why))


def menus() -> None:
    files = session().files
    with st.container(horizontal=True):
        if files is not None:
            with st.popover("Rows and classes"):
                _rows(files)
                if files.loaded.classes_as_read:
                    _classes(files)
            with st.popover("Column types and missing codes"):
                _column(files)
        with st.popover("Floor, ceiling and logarithm"):
            controls.value_settings()


def _rows(files: Files) -> None:
    text, why = _pending("where", "\n".join(files.choices.where))
    hint = "Compare with =, !=, <, <=, > or >=, or say `contains` or `is missing`. Join with `and` and `or`."
    options: dict[str, Any] = {"placeholder": "age >= 18 and site != a, b", "help": hint, "height": 68, "width": 520}
    bound(
        st.text_area, "Use only rows where", text, lambda new: _choose("where", new, where=new.splitlines()), **options
    )
    st.button("Apply")  # leaving the box is what applies it
    _say(why)


def _classes(files: Files) -> None:
    classes = files.choices.classes
    names = sorted({*classes, *files.loaded.classes_as_read})

    def rename(old: str, new: str) -> None:
        others = {name: other for name, other in classes.items() if name != old}
        _choose("classes", None, classes=others if new == old else others | {old: new})

    st.markdown("**Classes.** Untick one to drop it. Give two the same name to merge them.")
    _say(_pending("classes", None)[1])
    for name in (names[place] for place in narrowed(names, _MOST_CLASSES, "classes", "class")):
        with st.container(horizontal=True, vertical_alignment="center"):
            new = classes.get(name, name)
            keep = partial(lambda name, on: rename(name, name if on else ""), name)
            bound(st.checkbox, plain(name), bool(new), keep, key=f"keep class {name}", width=250)
            options: dict[str, Any] = {"label_visibility": "collapsed", "disabled": not new, "width": 250}
            change = partial(lambda name, text: rename(name, text.strip() or name), name)
            bound(st.text_input, plain(f"New name of {name}"), new or name, change, key=f"rename {name}", **options)


def _column(files: Files) -> None:
    choices, loaded = files.choices, files.loaded
    names = [*loaded.table.about_samples, *loaded.table.columns]
    found = {names[place]: names[place] for place in narrowed(names, _MOST_COLUMNS, "types", "column")}
    if not found:
        return
    name = remembered(st.selectbox, "Column", next(iter(found)), options=found, width=420)
    if name in loaded.table.columns and name != loaded.dataset.label:
        _type(files, name)
    own = choices.missing.get(name)
    text, why = _pending(f"missing {name}", "" if own is None else ", ".join(own) or _NONE)

    def name_codes(text: str) -> None:
        others = {column: codes for column, codes in choices.missing.items() if column != name}
        codes = [] if text.strip().lower() == _NONE else text.split(";" if ";" in text else ",")
        _choose(f"missing {name}", text, missing=others | ({name: codes} if text.strip() else {}))

    hint = "Left empty, a code such as -9999 that lies far outside the other values is found. Type `none` to stop that."
    options: dict[str, Any] = {"placeholder": "-1, 999, unknown", "help": hint, "key": f"missing {name}"}
    bound(st.text_input, "Codes that mean missing", text, name_codes, **options)
    _say(why)


def _type(files: Files, name: str) -> None:
    types, dataset = files.choices.types, files.loaded.dataset
    values = files.values_of(name, _MOST_LEVELS)
    kind, why = _pending(f"type {name}", types.get(name, _GUESS))

    def set_type(new: Any) -> None:
        others = {column: kind for column, kind in types.items() if column != name}
        if isinstance(new, list) and len(new) < len(values):  # the order is still being put together
            session().controls[_REFUSED] = (files, f"type {name}", new, "")
        else:
            _choose(f"type {name}", new, types=others if new == _GUESS else others | {name: new})

    def pick(new: str) -> None:
        set_type([] if new == ORDERED and values and natural_order(values) is None else new)

    choice("Type", kind if isinstance(kind, str) else ORDERED, _TYPES, pick, widget=st.segmented_control, required=True)
    if values and (kind == ORDERED or not isinstance(kind, str)):
        order = [level for level in (dataset.spellings.get(name, ()) if kind == ORDERED else kind) if level in values]
        bound(st.multiselect, "Pick its values, from the lowest up", order, set_type, options=values, width=420)
    _say(why)
    used = "ordered" if name in dataset.spellings else "a number"
    used = "a category" if name in dataset.categories else used if name in dataset.features else "left out"
    st.caption(plain(f"It is {used} now." + (f" It has {named(values)}." if values else "")))


def offer_to_drop_strays() -> None:
    """A class with one row can never be recognised, and drags down every score that counts classes alike."""
    current = session()
    files, dataset = current.files, current.project.unedited
    lone = [name for name, size in zip(dataset.classes, dataset.class_sizes, strict=True) if size == 1]
    if files and dataset.targets is None and lone and len(dataset.classes) - len(lone) > 1:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(f"Only one row each, too few to learn or to score: {named(lone)}."), width="content")
            dropped = {
                name: "" for name in files.loaded.classes_as_read if files.choices.classes.get(name, name) in lone
            }
            classes = {**files.choices.classes, **dropped}
            st.button(f"Drop {counted(len(lone), 'class')}", on_click=lambda: _choose("", None, classes=classes))


def steps_taken() -> None:
    current = session()
    project = current.project

    def undo(options: dict[str, Any]) -> None:
        if options.keys() <= vars(Choices()).keys():
            _choose("undo", None, **options)
        else:
            current.change(**options)

    if taken := project.memo.get("steps", (project.dataset, project.settings), lambda: steps(project)):
        with st.container(border=True, gap="xsmall"):
            _say(_pending("undo", None)[1])
            for number, step in enumerate(taken):
                with st.container(horizontal=True, vertical_alignment="center"):
                    mark = ":red[:material/error:]" if step.failed else ":green[:material/check:]"
                    st.markdown(f"{mark} {plain(step.said)} {plain(step.effect)}", width="stretch")
                    if step.before is not None and step.after is not None:
                        downloads.chart(before_and_after(step.before, step.after), f"step {number}", width=380)
                    st.button("Undo", on_click=partial(undo, step.undo), key=f"undo {number}", size="small")
