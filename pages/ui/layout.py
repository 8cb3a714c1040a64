"""How a file is read, with a control to overrule each guess. Every table gets the same ones."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from knn_core.tables import ReadOptions, Source, Table
from knn_core.tables.formats.text import ENCODINGS
from knn_core.tables.read import sheets_of
from knn_core.tables.table import SEPARATORS
from pages.ui.tabs import session
from pages.ui.text import plain
from pages.ui.widgets import choice, optional_number

_GUESS = "guess"


def controls(
    source: Source, asked: ReadOptions, table: Table | None, change: Callable[[ReadOptions], object], key: str = ""
) -> None:
    """`table` is None if the file cannot be read as `asked`."""

    def read_with(name: str, value: Any) -> None:
        change(replace(asked, **{name: None if value == _GUESS else value}))

    def pick(label: str, name: str, titles: dict[Any, str]) -> None:
        own = getattr(asked, name)
        titles = {_GUESS: "Work it out", **titles} | ({} if own is None or own in titles else {own: own})
        choice(label, _GUESS if own is None else own, titles, lambda v: read_with(name, v), width=190, key=label + key)

    title = "How to read the file" if table is None else f"Read as {table.describe()}"
    sheets = (
        table.sheets if table else session().project.memo.get(("sheets", key), source.data, lambda: sheets_of(source))
    )
    with st.expander(plain(title)), st.container(horizontal=True):
        if sheets:
            pick("Sheet", "sheet", {name: name for name in sheets})
        else:
            pick("Encoding", "encoding", ENCODINGS)
            pick("Separator", "separator", {mark: word.title() for mark, word in SEPARATORS.items()})
        pick("Decimal mark", "decimal", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"})
        options: dict[str, Any] = {
            "placeholder": "Work it out",
            "help": "0 if the columns have no names.",
            "width": 190,
        }
        label = "Line of the column names"
        optional_number(label, asked.header, lambda v: read_with("header", v), key=label + key, **options)
        pick("Each row is", "genes_in_rows", {False: "A sample", True: "A gene"})
        pick("NA and None in text", "na_is_missing", {False: "Are values", True: "Are missing"})
