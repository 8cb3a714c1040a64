"""Every use of Streamlit's private parts, each for something that it has no option for.

requirements.txt holds Streamlit to versions for which these were checked, and browser tests show that they work.
The launcher runs this file by its path, so it imports nothing from `pages`.
"""

import socket
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from starlette.formparsers import MultiPartParser
from streamlit import net_util
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState


def before_serving() -> None:
    from streamlit.web.server.starlette import starlette_server

    # It would ask an outside host for this machine's address whenever a page from elsewhere connects.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    bind = starlette_server._bind_socket

    def bind_without_delay(*arguments: Any, **options: Any) -> socket.socket:
        listener = bind(*arguments, **options)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a small reply can wait 40 ms for company
        return listener

    vars(starlette_server).update(_bind_socket=bind_without_delay)


def keep_uploads_in_memory(size: int) -> None:
    """Or an upload of over 1 MB would pass through a temporary file."""
    MultiPartParser.spool_max_size = size


def drop_callbacks() -> None:
    """Streamlit keeps the callback of every widget that it ever showed, and with it whatever table that refers to.

    The page must run again next, which gives its own widgets theirs back.
    """
    if context := get_script_run_ctx():
        known = context.session_state._state._new_widget_state.widget_metadata
        known.update({key: replace(widget, callback=None, callback_args=None) for key, widget in known.items()})


def drop_upload(file_id: str) -> None:
    """Streamlit's own copy."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)  # type: ignore[attr-defined]


def connection() -> str:
    """The id of the Streamlit session that is running this script. A reload makes another."""
    context = get_script_run_ctx()
    return context.session_id if context else ""


def _active(connection: str) -> Any:
    with suppress(AttributeError, RuntimeError):  # no server is running, as under Streamlit's AppTest
        return Runtime.instance()._session_mgr.get_active_session_info(connection)
    return None


def is_connected(connection: str) -> bool:
    return _active(connection) is not None


def wait_for_rest(connection: str) -> None:
    """Until the page has finished answering all that the browser has sent."""
    time.sleep(0.15)  # a field that the click left sends its value just after the click
    while (info := _active(connection)) and info.session._scriptrunner is not None:
        time.sleep(0.02)


def drop_closed_connections(at_once: bool = False) -> bool:
    """Left alone, Streamlit would keep what an expired session refers to until the next one came and went."""
    with suppress(AttributeError, RuntimeError):
        sessions: Any = Runtime.instance()._session_mgr
        with sessions._storage_lock:
            cache = sessions._session_storage._cache
            closed = [info for _, info in cache.expire()] + [cache.pop(key) for key in list(cache) if at_once]
        for info in closed:  # emptied by hand, as Streamlit holds on to the last session that it served
            info.session.shutdown()
            info.session._session_state = SessionState()
            info.session._fragment_storage.clear()
        return bool(closed)
    return False
