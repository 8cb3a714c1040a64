"""What is set up once for the whole server. It holds no visitor's data."""

import ctypes
import gc
import platform
import threading
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import plotly
import pyarrow
import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit.components.v1 import declare_component
from streamlit.runtime import Runtime
from streamlit.runtime.state import SessionState

from knn_core.support.limits import MAX_FILE_BYTES

WEB = Path(__file__).with_name("web")

_TIDY_SECONDS = 10


class Addresses(NamedTuple):
    script: str
    plotly: str


def _served(folder: Path, version: str) -> str:
    """Let the browser fetch a folder's files, and cache them until the version changes."""
    return f"component/{declare_component(version, path=folder).name}"


def _drop_expired_visits() -> bool:
    """Streamlit has no public way to do this; a browser test checks that this one still works."""
    with suppress(AttributeError, RuntimeError):  # no server is running, as under Streamlit's AppTest
        sessions: Any = Runtime.instance()._session_mgr
        with sessions._storage_lock:
            expired = sessions._session_storage._cache.expire()
        for _, info in expired:  # emptied by hand, as Streamlit holds on to the last session that it served
            info.session.shutdown()
            info.session._session_state = SessionState()
            info.session._fragment_storage.clear()
        return bool(expired)
    return False


def _tidy_up() -> None:
    """Free what visitors leave behind. Left alone, Streamlit would keep it until the next one came and went."""
    while True:
        time.sleep(_TIDY_SECONDS)
        if _drop_expired_visits():
            gc.collect()
            pyarrow.default_memory_pool().release_unused()
            if platform.libc_ver()[0] == "glibc":  # which keeps freed memory for itself unless asked
                ctypes.CDLL(None).malloc_trim(0)


@st.cache_resource(show_spinner=False)
def prepare() -> Addresses:
    MultiPartParser.spool_max_size = 2 * MAX_FILE_BYTES  # or an upload of over 1 MB would pass through a temporary file
    threading.Thread(target=_tidy_up, daemon=True).start()
    version = zlib.crc32(b"".join(path.read_bytes() for path in sorted(WEB.iterdir())))
    library = _served(Path(plotly.__file__).with_name("package_data"), f"plotly-{plotly.__version__}")
    return Addresses(f"{_served(WEB, f'web-{version:08x}')}/main.js", f"{library}/plotly.min.js")
