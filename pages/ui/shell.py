"""What surrounds every page: navigation, styles, and the guard against tracebacks."""

from collections.abc import Callable
from contextvars import ContextVar

import streamlit as st

from knn_core.project.link import address_of
from pages.ui import server
from pages.ui.state import visit
from pages.ui.widgets import on_page
from pages.ui.work import guarded

PAGES = ("data", "tune", "evaluate", "classify", "learn")

_inside_shell = ContextVar("inside_shell", default=False)
# Unlike st.query_params, this adds no step to the browser's history.
_keep_address = st.components.v2.component(
    "knn_address",
    js="""export default ({ data: [path, query] }) => {
        if (location.pathname.endsWith(path)) history.replaceState(history.state, "", path + (query && `?${query}`));
    }""",
)
_STYLE = f"<style>{(server.WEB / 'page.css').read_text()}</style>"
_LOGO = (server.WEB / "logo.svg").read_text()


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
    visit()
    token = _inside_shell.set(True)
    try:
        with on_page(current.url_path):
            current.run()
    finally:
        _inside_shell.reset(token)
    if current.title != "Playground":  # whose plot keeps the address itself
        lesson = f"lesson={visit().choices.get('Lesson', 1)}" if current.title == "Learn" else ""
        with st.container(key="address"):
            _keep_address(data=[current.url_path, "&".join(filter(None, [lesson, address_of(visit().board.scene)]))])


def page(show: Callable[[], None]) -> None:
    """Every page ends by calling this."""
    if not _inside_shell.get():
        # On a cold server, Streamlit runs a deep link's page on its own until navigation has been set up once.
        _navigation()
        st.rerun()
    with guarded():
        show()
