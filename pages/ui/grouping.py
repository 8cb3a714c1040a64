"""Which rows are held out together, and the controls that overrule it."""

import streamlit as st

from knn_core.data.dataset import Dataset
from knn_core.project.files import Files
from knn_core.support.notes import GROUPING
from knn_core.tables.build import GROUP, SPLIT
from knn_core.tables.conditions import column_and_condition
from pages.ui.tabs import session
from pages.ui.text import plain
from pages.ui.widgets import bound, choice
from pages.ui.work import guarded

_MOST_OPTIONS = 300
_FOUND = "\0found"


def _choose(files: Files, **choices: object) -> None:
    """A choice that cannot be used is said where it was made."""
    session().choose(files, label=session().project.dataset.label, **choices)
    session().notice_refusal()


def said(dataset: Dataset) -> None:
    """The sentence that says what was found, with the click that overrules it."""
    files, found = session().files, " ".join(note.text for note in dataset.notes if note.source == GROUPING)
    if files and dataset.split_by and files.choices.split_by:
        if found:
            st.warning(plain(found))
    elif files and (found or files.choices.group == ""):
        with st.container(horizontal=True, vertical_alignment="center", key="grouping"):
            st.markdown(
                plain(found or "The rows are shuffled as if they were independent, by your choice."), width="content"
            )
            label, group = ("Shuffle the rows anyway", "") if found else ("Check them again", None)
            ignore = (
                *files.choices.ignore,
                *(name for name, why in files.loaded.ignored.items() if why in (GROUP, SPLIT)),
            )
            st.button(label, on_click=lambda: _choose(files, group=group, split_by=None, ignore=ignore), size="small")


def menu() -> None:
    if files := session().files:
        with st.popover("Rows"), guarded():
            pickers(files)


def pickers(files: Files) -> None:
    dataset, choices = session().project.dataset, files.choices
    columns = [name for name in files.label_columns[:_MOST_OPTIONS] if name != dataset.label]
    names = dict.fromkeys([*filter(None, [choices.group]), *files.loaded.group_options, *columns])
    found = dataset.group or ("copies of a row" if dataset.copies > 1 else "none")
    groups = {_FOUND: f"Work it out ({found})" if choices.group is None else "Work it out", "": "None"}
    hint = "Rows with the same value, such as one patient's samples, stay in one fold."

    def group_by(name: str) -> None:
        session().controls.pop("split by", None)
        _choose(files, group=None if name == _FOUND else name, split_by=None)

    current = _FOUND if choices.group is None else choices.group
    choice("Group", current, groups | {name: name for name in names}, group_by, help=hint)

    column, test, values = column_and_condition(dataset.split_by or "", columns)
    hint = "Train on earlier rows and test on later ones, by a date or a number; or test on values that you name."

    def split_by(name: str, named: str = "") -> None:
        named = named if named.startswith((">", "=")) or not named else f"={named}"
        _choose(files, group=None, split_by=name + named)

    def split_by_column(name: str) -> None:
        session().controls["split by"] = name
        split_by(name)
        session().notice = ""  # a column of names only waits for the values to test on

    if (waiting := session().controls.get("split by")) in columns and waiting != column:
        column, test, values = waiting, "", ""
    choice("Split by", column, {"": "Nothing", **{name: name for name in columns}}, split_by_column, help=hint)
    if column:
        shown, example = test.lstrip("=") + values, "later blocks; or 2005, or >=2005, or a, b"
        bound(st.text_input, "Test on", shown, lambda text: split_by(column, text.strip()), placeholder=example)
