"""Each browser tab's `Session`, which outlives its connection.

A tab holds a secret token in its `sessionStorage`, which no link and no other visitor ever sees. On a new connection
it hands the token over, with its address as it is now: Streamlit only knows the one that the page was loaded with.
"""

import os
import secrets
import threading
import time
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

import streamlit as st

from knn_core.cli.launcher import OPENING
from knn_core.support import memory
from pages.ui import internals
from pages.ui.session import Session
from pages.ui.web import component

KEPT_SECONDS = 60 * float(os.environ.get("KNN_LAB_KEEP_MINUTES", "60"))  # after a tab was last connected

_tab = component("tab")


@dataclass
class _Tab:
    session: Session
    connection: str
    original: str  # the token of the tab that this one was duplicated from, or its own
    seen: float = field(default_factory=time.monotonic)


_tabs: dict[str, _Tab] = {}
forgotten = threading.Event()  # set when there is memory to give back


def session() -> Session:
    return st.session_state["session"]


def greet() -> bool:
    """Find this tab's session, or start one. False while the browser has yet to say which tab it is."""
    if "session" not in st.session_state:
        hello: dict[str, object] = {"query": None}
        if st.context.url:  # anything but a browser has no tab to ask
            question = st.session_state.setdefault("question", secrets.token_hex(8))
            hello = _tab(key="hello", data={"question": question}, on_hello_change=lambda: None).hello or {}
            if hello.get("question") != question:
                return False
        _resume(hello)
        if st.context.url:
            st.rerun()
    return True


def _resume(hello: dict[str, object]) -> None:
    token = str(hello.get("token"))
    query = st.query_params.to_dict() if hello["query"] is None else dict(parse_qsl(str(hello["query"])))
    known = _tabs.get(token)
    if known is None or internals.is_connected(known.connection):  # a duplicated tab goes its own way
        token = secrets.token_urlsafe()
    current = known.session.copy() if known else Session()
    if known is None:
        memory.claim(current.seat, memory.VISITOR_BYTES)
    _tabs[token] = _Tab(current, internals.connection(), known.original if known else token)
    if known is None and OPENING in os.environ:
        current.open_path(os.environ[OPENING])
    if query and not (known and hello.get("ours")):  # an address that the tab itself wrote says nothing new
        current.open_link(query)
    st.session_state.update(session=current, token=token)


def keep_address(path: str, query: str | None) -> None:
    """None leaves the query to the Playground's plot."""
    data = {"token": st.session_state.get("token"), "path": path, "query": query, "turn": query and time.time()}
    with st.container(key="tab"):
        _tab(key="address", data=data, on_woke_change=lambda: None)


def forget_uploads() -> None:
    """In this tab, and in any duplicate of it."""
    own = _tabs.get(st.session_state.get("token", ""))
    for each in {session(), *(tab.session for tab in list(_tabs.values()) if own and tab.original == own.original)}:
        each.forget_uploads()
    internals.drop_callbacks()
    internals.drop_closed_connections(at_once=True)
    forgotten.set()


def drop_expired() -> bool:
    before, now = len(_tabs), time.monotonic()
    for token, tab in list(_tabs.items()):
        if internals.is_connected(tab.connection):
            tab.seen = now
        elif now > tab.seen + KEPT_SECONDS and _tabs.get(token) is tab:
            del _tabs[token]
    return len(_tabs) < before
