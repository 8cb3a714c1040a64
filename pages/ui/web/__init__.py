"""The JavaScript and styles in this folder, as components."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import plotly
import streamlit as st
from streamlit.components.v1 import declare_component

FOLDER = Path(__file__).parent

# This travels with every message, so it only fetches the real script, which the browser keeps.
_LOADER = "export default async (c) => (await import(new URL(c.data.script, document.baseURI))).show(c)"


@st.cache_resource(show_spinner=False)
def _addresses() -> tuple[str, str]:
    """Let the browser fetch this folder's files and Plotly's, and cache them until they change."""
    version = zlib.crc32(b"".join(path.read_bytes() for path in sorted(FOLDER.glob("*.*"))))
    own = declare_component(f"web-{version:08x}", path=FOLDER)
    library = declare_component(f"plotly-{plotly.__version__}", path=Path(plotly.__file__).with_name("package_data"))
    return f"component/{own.name}", f"component/{library.name}/plotly.min.js"


def component(name: str) -> Callable[..., Any]:
    """One that calls `show` in the script of this name."""
    mount = st.components.v2.component(f"knn_{name}", js=_LOADER, isolate_styles=False)

    def show(data: dict[str, Any], **options: Any) -> Any:
        folder, plotly_script = _addresses()
        return mount(data=data | {"script": f"{folder}/{name}.js", "plotly": plotly_script}, **options)

    return show
