"""What is set up once for the whole server. It holds no visitor's data."""

import zlib
from pathlib import Path
from typing import NamedTuple

import plotly
import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit.components.v1 import declare_component

from knn_core.limits import MAX_FILE_BYTES

WEB = Path(__file__).with_name("web")


class Addresses(NamedTuple):
    script: str
    plotly: str


def _served(folder: Path, version: str) -> str:
    """Let the browser fetch a folder's files, and cache them until the version changes."""
    return f"component/{declare_component(version, path=folder).name}"


@st.cache_resource(show_spinner=False)
def prepare() -> Addresses:
    MultiPartParser.spool_max_size = 2 * MAX_FILE_BYTES  # or an upload of over 1 MB would pass through a temporary file
    version = zlib.crc32(b"".join(path.read_bytes() for path in sorted(WEB.iterdir())))
    library = _served(Path(plotly.__file__).with_name("package_data"), f"plotly-{plotly.__version__}")
    return Addresses(f"{_served(WEB, f'web-{version:08x}')}/main.js", f"{library}/plotly.min.js")
