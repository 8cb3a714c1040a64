"""Showing users' text as text. Streamlit reads Markdown in labels, captions and alerts."""

import re
from collections.abc import Iterable

import pandas as pd
import streamlit as st

from knn_core.support.notes import Note
from knn_core.support.wording import number

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Escaping does not stop addresses from becoming links, or :smile: and -> from becoming symbols. A word joiner does.
_STILL_READ = re.compile(r"(?<=:)(?=\S)|(?<=www)(?=\.)|(?<=@)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)


def plain(text: object) -> str:
    """Markdown that shows `text` as it is."""
    return _PUNCTUATION.sub(r"\\\g<0>", _STILL_READ.sub("\u2060", " ".join(str(text).split())))


def lead(text: str) -> None:
    """The sentence that a page's results start with."""
    st.container(key="lead").markdown(plain(text))


def notes(given: Iterable[Note], key: str = "notes") -> None:
    """Warnings come first."""
    ranked = sorted(dict.fromkeys(given), key=lambda note: not note.warning)
    if lines := [f"- {':orange[:material/warning:] ' * note.warning}{plain(note)}" for note in ranked]:
        st.container(key=key).markdown("\n".join(lines))


def small_table(table: pd.DataFrame) -> None:
    """A short table, far lighter to draw than `st.dataframe`."""
    st.html(f'<div class="knn-table">{table.to_html(index=False, border=0, float_format=number)}</div>')
