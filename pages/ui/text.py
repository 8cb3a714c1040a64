"""Showing users' text as text. Streamlit reads Markdown in labels, captions and alerts."""

import re
from collections.abc import Iterable

import pandas as pd
import streamlit as st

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


def notes(texts: Iterable[str]) -> None:
    if lines := [f"- {plain(text)}" for text in dict.fromkeys(texts) if text]:
        st.container(key="notes").markdown("\n".join(lines))


def small_table(table: pd.DataFrame) -> None:
    """A short table, far lighter to draw than `st.dataframe`."""
    st.html(f'<div class="knn-table">{table.to_html(index=False, border=0, float_format=number)}</div>')
