"""The Data page's ways to get data: a file, pasted cells, a generator, a sample or a typed table."""

from dataclasses import replace
from functools import partial

import streamlit as st

from knn_core.data.generators import GENERATORS, RANGES
from knn_core.data.samples import SAMPLES
from knn_core.project.files import Files, sheets_of
from pages.ui import controls
from pages.ui.playground.scene import EXAMPLE_TABLE, TYPED
from pages.ui.state import visit
from pages.ui.text import plain
from pages.ui.widgets import bound, choice, paste, upload

FORMATS = "CSV, TSV or other text, Excel or Parquet, gzipped or not. It stays in this server's memory, for you alone."

_TITLES = {
    "n": "Points",
    "noise": "Noise",
    "classes": "Classes",
    "seed": "Seed",
    "genes": "Genes",
    "informative": "Informative genes",
    "effect": "Effect size",
}
_TYPED_IN = {"n": 50, "seed": 1, "genes": 100, "informative": 5}  # too wide a range for a slider, and the step


def use(files: Files) -> None:
    with st.spinner("Reading the table", show_time=True):
        visit().upload(files)


def own_data() -> None:
    current = visit()
    source = upload("A table with a column of classes", help=FORMATS)
    extras = st.container(horizontal=True)
    with extras.popover("Paste cells instead"):
        source = paste("paste training") or source
    if source is not None:
        use(Files(source))
    if (files := current.draft or current.files_in_use) is not None and not current.needs_sample_sheet:
        with extras.popover("Another sample sheet" if files.sample_sheet else "Labels in another file?"):
            sample_sheet(files)


def sample_sheet(files: Files) -> None:
    if sheet := upload("Sample sheet: each sample's name and class", help="It is joined by sample name."):
        use(files.with_sample_sheet(sheet))
        st.rerun()


def built_in_data() -> None:
    current = visit()
    controls.data_picker("Generators, worked examples and real samples", width="stretch")
    recipe = current.board.scene.recipe

    def change(name: str, value: object) -> None:
        current.generate(replace(current.board.scene.recipe, **{name: value}))  # type: ignore[arg-type]

    if recipe.data in SAMPLES:
        st.caption(SAMPLES[recipe.data].about)
    elif recipe.data == TYPED:
        typed_table()
    elif recipe.data in GENERATORS:
        for place, name in enumerate(GENERATORS[recipe.data].controls):
            if place % 4 == 0:
                columns = st.columns(4)
            widget = partial(st.number_input, step=_TYPED_IN[name]) if name in _TYPED_IN else st.slider
            low, high = RANGES[name]
            with columns[place % 4]:
                bound(
                    widget, _TITLES[name], getattr(recipe, name), partial(change, name), min_value=low, max_value=high
                )


def typed_table() -> None:
    current = visit()
    recipe = current.board.scene.recipe

    def change(text: str) -> None:
        current.choices["typed"] = (recipe, text)  # so that a table with a mistake in it is not lost
        current.generate(replace(recipe, table=text))

    typed_over, text = current.choices.get("typed", (None, ""))
    text = text if typed_over == recipe else recipe.table or EXAMPLE_TABLE
    bound(
        st.text_area,
        "One row on each line, with the class last. A row whose class is ? becomes the new point.",
        text,
        change,
        height=210,
    )
    st.button("Use this table")  # leaving the box is what applies it


def second_table(purpose: str) -> None:
    """Name the table of new or test rows and, if it is a workbook, offer its other sheets."""
    current = visit()
    source = current.second[purpose]
    st.markdown(f"**{plain(source.name)}**", width="content")
    sheets, usual = current.board.memo.get(("sheets", purpose), source.data, lambda: sheets_of(source))
    if len(sheets) > 1:
        titles, options = {name: f"Sheet: {name}" for name in sheets}, {"label_visibility": "collapsed", "width": 200}
        choice(
            "Sheet",
            source.sheet or usual,
            titles,
            lambda name: current.give(purpose, replace(source, sheet=name)),
            **options,
        )
