"""The current visitor's `Visit`, which starts from the link that they opened."""

import streamlit as st

from knn_core.project.link import from_query
from knn_core.support.errors import InputError
from pages.ui.session import Visit


def visit() -> Visit:
    if "visit" not in st.session_state:
        fresh = Visit()
        try:
            fresh.open(from_query(st.query_params.to_dict()))
        except InputError as error:
            fresh.notice = f"{error} This is the default scene instead."
        st.session_state["visit"] = fresh
    return st.session_state["visit"]
