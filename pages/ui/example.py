"""What Classify will give, shown on an example before anything is uploaded."""

from functools import cache

import pandas as pd
import streamlit as st

from knn_core.output.records import STYLE, records_html
from knn_core.project.project import Project
from knn_core.support.wording import percent
from knn_core.tables import Source
from pages.ui.tabs import session
from pages.ui.text import small_table

_ROWS = """id,island,bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g,sex
A,Biscoe,47.2,14.6,216,5050,female
B,Dream,42.4,17.7,191,3600,female
C,Torgersen,38.5,18.9,189,3800,
D,Dream,61.0,13.0,165,6900,male
"""
NEW = Source("made-up penguins", _ROWS.encode(), is_file=False)


@cache
def _preview() -> tuple[pd.DataFrame, str]:
    result = Project.built_in("penguins", new=NEW).classify()
    table = result.table[["id", "bill_length_mm", "prediction", "vote_share", "note"]]
    records = result.records.of(result.new.values[1])
    assert records is not None
    return table.assign(vote_share=table["vote_share"].map(percent)), records_html(records, result.training, "Row B")


def show() -> None:
    def try_it() -> None:
        session().choose_data("penguins")
        session().give("new", NEW)

    table, records = _preview()
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader("What you will get", width="content", anchor=False)
            st.button("Try it on penguins", on_click=try_it, type="primary")
        left, right = st.columns([2, 3], gap="large")
        with left:
            st.caption("Your rows, each with a prediction, how sure it is, and any reason for doubt. As CSV or Excel.")
            small_table(table)
        right.caption("For any row, the labelled rows that are most like it, and where they differ.")
        right.html(STYLE + records)
