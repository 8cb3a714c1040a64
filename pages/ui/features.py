"""Controls that deal in features. However wide the data, none lists more than a screenful."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

import streamlit as st

from knn_core.data.dataset import Dataset
from knn_core.support.arrays import Floats
from knn_core.support.limits import MAX_MAGNITUDE
from pages.ui.text import plain
from pages.ui.widgets import bound, choice, optional_number, remembered


def narrowed(names: Sequence[str], most: int, key: str, what: str = "feature") -> list[int]:
    """The positions of the names to offer: all of them or, if they are many, those that a search box finds."""
    if len(names) <= most:
        return list(range(len(names)))
    hint = f"Type part of a name to search all {len(names):,}"
    wanted = remembered(st.text_input, f"Find a {what}", "", key=f"find {key}", placeholder=hint).strip().casefold()
    exact = [position for position, name in enumerate(names) if name.casefold() == wanted] if wanted else []
    found = (position for position, name in enumerate(names) if wanted in name.casefold())
    return list(dict.fromkeys([*exact, *islice(found, most)]))[:most]


def feature_fields(dataset: Dataset, values: Floats, change: Callable[[Floats], object], key: str, across: int) -> None:
    """A field for each of one row's features. An empty field is a missing value."""

    def set_feature(feature: int, value: float | None) -> None:
        changed = values.copy()
        changed[feature] = math.nan if value is None else min(MAX_MAGNITUDE, max(-MAX_MAGNITUDE, value))
        change(changed)

    shown = narrowed(dataset.features, 8 * across, key)
    for place, feature in enumerate(shown):
        if place % across == 0:
            columns = st.columns(across)
        name, value, set_this = dataset.features[feature], float(values[feature]), partial(set_feature, feature)
        options = {"key": f"{key} {feature} {name in dataset.categories}", "placeholder": "missing"}
        with columns[place % across]:
            if name in dataset.categories:
                code = int(value) if 0 <= value < len(dataset.categories[name]) else None
                choice(plain(name), code, dict(enumerate(dataset.categories[name])), set_this, index=None, **options)
            else:
                number = None if math.isnan(value) else value
                bound(optional_number, plain(name), number, set_this, step=1.0, format="%g", **options)
