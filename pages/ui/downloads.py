"""Tables and figures that can be taken away. A file is made only when its button is pressed."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from knn_core.output.script import script
from knn_core.project.project import Project
from knn_core.tables.export import csv_file
from pages.ui import internals
from pages.ui.tabs import session
from pages.ui.widgets import one_of

_PICTURES = "Figures are saved as"


def file(label: str, make: Callable[[], bytes | str], name: str, **options: Any) -> None:
    """The click may have left a field whose value the page has yet to answer; the file is made after it has."""
    offered, connection = session().downloads, internals.connection()
    offered[name] = make

    def latest() -> bytes | str:
        internals.wait_for_rest(connection)
        return offered[name]()

    st.download_button(
        label, latest, name, on_click="ignore", icon=":material/download:", key=f"save {name}", **options
    )


def table(label: str, make: Callable[[], pd.DataFrame], name: str, **options: Any) -> None:
    file(label, lambda: csv_file(make()), f"{name}.csv", mime="text/csv", **options)


def python_script(project: Project, job: str, name: str) -> Callable[[], str]:
    at_home = urlsplit(st.context.url or "").hostname in ("localhost", "127.0.0.1")
    make = partial(script, project, job, sys.executable if at_home else None)
    file("Python script", make, name)
    return make


def picture_format() -> None:
    one_of(_PICTURES, {"png": "PNG", "svg": "SVG"}, help="Point at a figure, and press the camera in its corner.")


def chart(figure: go.Figure, name: str, place: Any = st, **options: Any) -> Any:
    picture = {"format": session().controls.get(_PICTURES, "png"), "filename": name, "scale": 2}
    config = {
        "displaylogo": False,
        "showSendToCloud": False,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": picture,
    }
    figure.update_layout(dragmode=False)
    return place.plotly_chart(figure, config=config, **{"key": name} | options)
