"""Tables and figures that can be taken away. A file is made only when its button is pressed."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from knn_core.tables.export import to_csv
from pages.ui.state import visit
from pages.ui.widgets import one_of

_PICTURES = "Figures are saved as"


def file(label: str, make: Callable[[], bytes | str], name: str, **options: Any) -> None:
    st.download_button(label, make, name, on_click="ignore", icon=":material/download:", key=f"save {name}", **options)


def table(label: str, make: Callable[[], pd.DataFrame], name: str, **options: Any) -> None:
    file(label, lambda: to_csv(make()), f"{name}.csv", mime="text/csv", **options)


def picture_format() -> None:
    one_of(_PICTURES, {"png": "PNG", "svg": "SVG"}, help="Point at a figure, and press the camera in its corner.")


def chart(figure: go.Figure, name: str, place: Any = st, **options: Any) -> Any:
    picture = {"format": visit().choices.get(_PICTURES, "png"), "filename": name, "scale": 2}
    config = {
        "displaylogo": False,
        "showSendToCloud": False,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": picture,
    }
    figure.update_layout(dragmode=False)
    return place.plotly_chart(figure, config=config, **{"key": name} | options)
