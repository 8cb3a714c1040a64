"""Controls that deal in features. However wide the data, none lists more than a screenful."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice

import streamlit as st

from knn_core.data.dataset import Dataset
from knn_core.support.arrays import Floats
from pages.ui.text import plain
from pages.ui.widgets import choice, optional_number, remembered

_MISSING = -1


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
        changed[feature] = math.nan if value is None or (type(value), value) == (int, _MISSING) else value
        change(changed)

    shown = narrowed(list(map(dataset.title, dataset.features)), 8 * across, key)
    for place, feature in enumerate(shown):
        if place % across == 0:
            columns = st.columns(across)
        name, value, set_this = dataset.features[feature], float(values[feature]), partial(set_feature, feature)
        with columns[place % across]:
            if name in dataset.spellings and not value % 1 > 0:  # the star may lie between two ordered values
                titles = {**dict(enumerate(dataset.spellings[name])), _MISSING: "(missing)"}
                choice(
                    plain(name), int(value) if value in titles else _MISSING, titles, set_this, key=f"{key} {feature}"
                )
            else:
                number = None if math.isnan(value) else value
                optional_number(
                    plain(dataset.title(name)),
                    number,
                    set_this,
                    False,
                    key=f"{key} number {feature}",
                    placeholder="missing",
                )
