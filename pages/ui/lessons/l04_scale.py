from functools import cache
from typing import Any

import numpy as np
import streamlit as st

from knn_core.data.samples import load_sample
from knn_core.support.wording import percent
from pages.ui.playground.board import Board
from pages.ui.teaching import live, say, try_and_ask
from pages.ui.widgets import one_of, remembered

SHORT, TITLE = "Scale", "Units change the neighbours"

GRAMS = {"kg": 1000, "100 g": 100, "g": 1}
BILL, MASS = 49.0, 3900.0  # the new penguin, in millimetres and grams


@cache
def scene_in(unit: str, scale: str) -> dict[str, Any]:
    penguins = load_sample("penguins").frame()[["bill_length_mm", "body_mass_g", "species"]].dropna()[::5]
    rows = (f"{bill:g},{mass / GRAMS[unit]:g},{species}\n" for bill, mass, species in penguins.to_numpy())
    table = f"Bill (mm),Mass ({unit}),Species\n{''.join(rows)}"
    return {"data": "typed", "table": table, "k": 5, "scale": scale, "point": (BILL, MASS / GRAMS[unit])}


@cache
def facts(unit: str, scale: str) -> tuple[str, str, tuple[int, ...]]:
    board = Board.of(**scene_in(unit, scale))
    why = board.answer().why
    assert why is not None
    return (
        board.dataset.classes[why.prediction],
        percent(board.project.evaluate().outcomes.scores["accuracy"], 0),
        tuple(why.neighbors),
    )


def show() -> None:
    (by_kg, kg_score, kg_rows), (by_g, g_score, g_rows) = facts("kg", "none"), facts("g", "none")
    say(
        "The star is a new penguin, and we know its bill and its mass. The penguins are the same whether you weigh "
        "them in kilograms or in grams. Will its neighbours be?"
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        unit = one_of("Unit of mass", {unit: unit for unit in GRAMS})
        standardise = remembered(st.toggle, "Standardise the features", False)
    live(**scene_in(unit, "standard" if standardise else "none"))
    try_and_ask(
        "Go from kilograms to grams. The plot is drawn as the distance sees it, so one feature shrinks to nothing. "
        "Now standardise, and change the unit again.",
        "A distance adds up differences in whatever units they come, so the feature with the big numbers decides. "
        f"In kilograms, the bill decides: the star began as {by_kg}, and {kg_score} of held-out penguins are right. "
        f"In grams the mass decides: {len(np.setdiff1d(g_rows, kg_rows))} of its neighbours change, it is {by_g}, and "
        f"{g_score} are right. **Standardising** divides each feature by its own spread, and gets "
        f"{facts('g', 'standard')[1]} in any unit.",
        "A table has age in years and income in dollars, unscaled. What picks the neighbours?",
        ("Almost only income", "Incomes differ by thousands and ages by tens, so age hardly counts."),
        ("Almost only age", "Small numbers make small differences, which vanish beside the large ones."),
        ("Both equally", "Only after scaling. The distance does not know what the units mean."),
    )
