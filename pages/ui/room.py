"""Whether other visitors are at work on this server, so that everyone can get a share of it."""

import time
from collections import deque

import streamlit as st

_RECENT_SECONDS = 1.0

_latest: deque[tuple[object, float]] = deque(maxlen=8)  # who started some work, and when


def _me() -> object:
    return st.session_state.setdefault("visitor", object())


def check_in() -> None:
    _latest.append((_me(), time.monotonic()))


def is_crowded() -> bool:
    me, since = _me(), time.monotonic() - _RECENT_SECONDS
    return any(who is not me and when > since for who, when in tuple(_latest))
