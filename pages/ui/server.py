"""What is set up once for the whole server."""

import ctypes
import gc
import platform
import threading
import time

import pyarrow
import streamlit as st

from knn_core.cli.launcher import memory_cap
from knn_core.support import memory
from knn_core.support.limits import MAX_FILE_BYTES
from pages.ui import internals, tabs

_TIDY_SECONDS = 10


def _give_memory_back() -> None:
    gc.collect()
    if platform.libc_ver()[0] == "glibc":  # which keeps freed memory for itself unless asked
        ctypes.CDLL(None).malloc_trim(0)


def _tidy_up() -> None:
    """Free what visitors leave behind."""
    while True:
        time.sleep(_TIDY_SECONDS)
        if internals.drop_closed_connections() | tabs.drop_expired() | tabs.forgotten.is_set():
            tabs.forgotten.clear()
            _give_memory_back()


@st.cache_resource(show_spinner=False)
def prepare() -> None:
    memory.cap = memory_cap()
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())  # Arrow's own keeps what other threads have freed
    internals.keep_uploads_in_memory(2 * MAX_FILE_BYTES)
    threading.Thread(target=_tidy_up, daemon=True).start()
