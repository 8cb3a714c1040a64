"""Rows that are pictures, shown as pictures in lists."""

from typing import Any

import pandas as pd
import streamlit as st

from knn_core.data.dataset import Dataset
from knn_core.output.figures.images import picture
from knn_core.support.arrays import Floats, Ints

PICTURE, PICTURE_HEIGHT = "\u200bpicture", 56  # no user's column has this name, so no text of theirs is fetched
PICTURE_COLUMN: dict[str, Any] = {PICTURE: st.column_config.ImageColumn("", width=70)}


def with_pictures(table: pd.DataFrame, dataset: Dataset, values: Floats, rows: Ints) -> pd.DataFrame:
    """With a first column that shows these `rows` of `values`, if the dataset's rows are pictures."""
    if not dataset.pictures:
        return table
    return table.assign(**{PICTURE: [picture(dataset, values[row]) for row in rows[: len(table)]]})[[PICTURE, *table]]
