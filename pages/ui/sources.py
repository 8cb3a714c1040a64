"""The Data page's ways to get data: a file, pasted cells, a generator, a sample or a typed table."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from knn_core.data.dataset import CLASSES, NUMBERS
from knn_core.data.generators import GENERATORS, RANGES, Recipe
from knn_core.data.samples import SAMPLES
from knn_core.output import saving
from knn_core.project.built_in import EXAMPLE_TABLE, TYPED
from knn_core.project.files import Files
from knn_core.project.options import taken
from knn_core.support.errors import InputError
from knn_core.tables import Source
from pages.ui import controls, layout
from pages.ui.tabs import session
from pages.ui.text import plain
from pages.ui.widgets import bound, choice, paste, upload

FORMATS = (
    "CSV or other text, Excel, .ods, Parquet, JSON or ARFF, zipped or not; or an HTSeq or STAR file for each sample, "
    "all at once. It stays in this server's memory, for you alone."
)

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


def own_data() -> None:
    current = session()
    upload("A table with a column to predict, or a saved project", current.upload, several=True, help=FORMATS)
    extras = st.container(horizontal=True)
    with extras.popover("Paste cells instead"):
        paste("paste training", current.upload)
    if (files := current.draft or current.files) is not None and not current.needs_sample_sheet:
        with extras.popover("Another sample sheet" if files.sample_sheet else "Labels in another file?"):
            sample_sheet(files)


def kind_picker(change: Callable[[str], object]) -> None:
    hint = "A rating from 1 to 5 can be either: as a number, 4 is nearly 5."
    kinds, task = {CLASSES: "Classes", NUMBERS: "A number"}, session().project.dataset.task
    choice("The label is", task, kinds, change, widget=st.segmented_control, required=True, help=hint)


def sample_sheet(files: Files) -> None:
    def use(sheet: Source) -> None:
        # A first sheet is given for its labels.
        choices = files.choices if files.sample_sheet else replace(files.choices.labelled_by(None), group=None)
        session().read_again(replace(files, choices=choices), sample_sheet=sheet)

    upload("Sample sheet: each sample's name and class", use, help="It is joined by sample name.")


def opened() -> None:
    """What the saved project that is in use recorded, until it is changed."""
    project = session().project
    if project.saved and project.as_saved:
        st.success(plain(f"Opened {project.saved.name}: {saving.summary(project)}"))


def built_in_data() -> None:
    current = session()
    controls.data_picker("Generators, worked examples and real samples", width="stretch")
    if not isinstance(recipe := current.project.source, Recipe):
        return

    def change(name: str, value: Any) -> None:
        current.generate(taken({name: value}, current.project.source))  # type: ignore[arg-type]

    if recipe.data in SAMPLES:
        st.caption(SAMPLES[recipe.data].about)
    elif recipe.data == TYPED:
        typed_table(recipe)
    elif recipe.data in GENERATORS:
        for place, name in enumerate(GENERATORS[recipe.data].controls):
            if place % 4 == 0:
                columns = st.columns(4)
            widget: Any = st.number_input if name in _TYPED_IN else st.slider
            (low, high), step = RANGES[name], _TYPED_IN.get(name)
            with columns[place % 4]:
                value = type(low)(getattr(recipe, name))
                bound(widget, _TITLES[name], value, partial(change, name), min_value=low, max_value=high, step=step)


def typed_table(recipe: Recipe) -> None:
    current = session()

    def change(text: str) -> None:
        current.controls["typed"] = (recipe, text)  # so that a table with a mistake in it is not lost
        current.generate(replace(recipe, table=text, task=None))

    typed_over, text = current.controls.get("typed", (None, ""))
    text = text if typed_over == recipe else recipe.table or EXAMPLE_TABLE
    bound(
        st.text_area,
        "One row on each line, with its class or number last. A row with ? there becomes the new point.",
        text,
        change,
        height=210,
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.button("Use this table")  # leaving the box is what applies it
        kind_picker(lambda task: current.generate(replace(recipe, task=task)))


def second_table(purpose: str) -> None:
    """The table of new or test rows that is in use, and the last one that could not be used."""
    current = session()
    if source := getattr(current.project, purpose):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{plain(source.name)}**", width="content")
            st.button(
                "Remove", on_click=lambda: current.change(**{purpose: None}), type="tertiary", icon=":material/close:"
            )
    waiting = current.refused[purpose].table if purpose in current.refused else source
    if waiting and current.files and (current.files.sample_sheet or current.project.dataset.schema.genes_in_rows):
        with st.popover("Another sample sheet for it" if waiting.labels else "Its own sample sheet"):
            upload(
                "The second table's sample sheet", lambda sheet: current.give(purpose, replace(waiting, labels=sheet))
            )
    if refusal := current.refused.get(purpose):
        st.error(plain(refusal.why + (f" You are still working with the earlier {source.name}." if source else "")))
        st.button("Dismiss", on_click=lambda: current.dismiss(purpose), key=f"dismiss {purpose}")
    if waiting:
        table = None
        with suppress(InputError):
            table = current.project.second_table(purpose, waiting)
        read_again = lambda reading: current.give(purpose, replace(waiting, reading=reading))  # noqa: E731
        layout.controls(waiting, waiting.reading, table, read_again, purpose)
