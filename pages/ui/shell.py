"""What surrounds every page: navigation, styles, the tab's session, saving, and the guard against tracebacks."""

from collections.abc import Callable
from contextvars import ContextVar

import streamlit as st

from pages.ui import saving, server, tabs, web
from pages.ui.session import LESSON
from pages.ui.work import guarded

PAGES = ("data", "tune", "evaluate", "classify", "learn")

_inside_shell = ContextVar("inside_shell", default=False)
_STYLE = f"<style>{(web.FOLDER / 'page.css').read_text()}</style>"
_LOGO = (web.FOLDER / "logo.svg").read_text()


def _navigation() -> st.Page:
    # No icons: Streamlit would fetch a page's icon from an outside host, for the browser's tab.
    pages = [st.Page(f"pages/{name}.py", title=name.title(), url_path=name) for name in PAGES]
    home = st.Page("pages/playground.py", title="Playground", url_path="home", default=True)
    alias = st.Page("pages/playground.py", title="Playground", visibility="hidden")  # a default page has no path
    return st.navigation([home, *pages, alias], position="top")


def run() -> None:
    server.prepare()
    current = _navigation()
    st.set_page_config(page_title=f"{current.title} · KNN Lab", page_icon="⭐", layout="wide")
    st.logo(_LOGO, size="large")
    st.html(_STYLE)
    greeted = False
    with guarded():  # a full server has no room for another visitor
        greeted = tabs.greet()
    if not greeted:
        return
    own = tabs.session()
    own.downloads.clear()
    own.asked.clear()
    st.session_state["page"] = current.url_path
    lesson = f"lesson={own.controls.get(LESSON, 1)}" if current.title == "Learn" else ""
    query = None if current.title == "Playground" else "&".join(filter(None, [lesson, own.board.address]))
    tabs.keep_address(current.url_path, query)
    with guarded():
        saving.header()
    token = _inside_shell.set(True)
    try:
        current.run()
    finally:
        _inside_shell.reset(token)


def page(show: Callable[[], None]) -> None:
    """Every page ends by calling this."""
    if not _inside_shell.get():
        # On a cold server, Streamlit runs a deep link's page on its own until navigation has been set up once.
        _navigation()
        st.rerun()
    with guarded():
        show()
