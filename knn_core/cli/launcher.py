"""Start the dashboard. Nothing else in `knn_core` knows about Streamlit."""

import os
import runpy
import socket
import threading
import time
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

lazy import psutil
lazy from streamlit.web import cli

from knn_core.classifier import KNNClassifier
from knn_core.project import course
from knn_core.project.project import Project
from knn_core.support.errors import InputError
from knn_core.support.limits import MAX_FILE_BYTES

OPENING = "KNN_LAB_OPEN"  # the environment variable that names the project to start on
MEMORY = "KNN_LAB_MEMORY_MB"  # and the one that caps the memory of all visitors together; 0 for no cap
USUAL_PORT = 8501
LOOPBACK, EVERYWHERE = "127.0.0.1", ("0.0.0.0", "::")


def app_script() -> Path:
    installed = Path(__file__).parents[1] / "_app" / "app.py"
    return installed if installed.exists() else Path(__file__).parents[2] / "app.py"


def memory_cap() -> int | None:
    """In bytes. By default, half of what the machine or its container has."""
    if asked := os.environ.get(MEMORY):
        if not asked.isdecimal():
            raise InputError(f"{MEMORY} must be a whole number of megabytes, or 0 for no cap, not {asked!r}.")
        return int(asked) * 2**20 or None
    sizes = [psutil.virtual_memory().total]
    for file in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            sizes.append(int(Path("/sys/fs/cgroup", file).read_text()))
    return min(sizes) // 2


def server_flags(host: str, port: int, names: Sequence[str]) -> list[str]:
    """`names` are the other names that visitors may use for this machine."""
    allowed = ["*"] if host in EVERYWHERE and not names else ["localhost", LOOPBACK, host, *names]
    flags = [f"--server.address={host}", f"--server.port={port}", "--logger.hideWelcomeMessage=true"]
    if (cap := memory_cap()) and "STREAMLIT_SERVER_MAX_UPLOAD_SIZE" not in os.environ:
        # Streamlit holds a file whole before it can be refused, and a table takes many times its file.
        flags.append(f"--server.maxUploadSize={max(1, min(cap // 4, MAX_FILE_BYTES) >> 20)}")
    return flags + [f"--server.allowedHosts={name}" for name in allowed]


def launch(
    host: str,
    port: int | None,
    browser: bool,
    names: Sequence[str] = (),
    opening: str | None = None,
    data: str | None = None,
) -> None:
    """`opening` is a project for visitors to start on, and `data` a folder of tables to offer them."""
    if data is not None:
        os.environ[course.FOLDER] = os.path.abspath(data)
        if not course.course_files():
            raise InputError(f"{data} is not a folder with tables or saved projects in it.")
    if opening is not None:
        Project.open(opening)  # refuses a bad file here, where the user is looking
        os.environ[OPENING] = os.path.abspath(opening)
    if host == LOOPBACK and not names:  # the only visitor is the machine's owner
        os.environ.setdefault(MEMORY, "0")
    port = _free_port(host, range(USUAL_PORT, USUAL_PORT + 100) if port is None else [port])
    flags = server_flags(host, port, names)
    runpy.run_path(str(app_script().with_name("pages") / "ui" / "internals.py"))["before_serving"]()
    threading.Thread(target=_announce, args=(host, port, browser, names), daemon=True).start()
    cli.main(["run", str(app_script()), *flags], prog_name="knn-lab")


def _free_port(host: str, ports: Sequence[int]) -> int:
    for port in ports:
        try:
            with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET):
                return port
        except OSError as error:
            problem = error.strerror
    raise InputError(f"Cannot listen on {host}, port {ports[0]}: {problem}. Choose another with --port or --host.")


def _announce(host: str, port: int, browser: bool, names: Sequence[str]) -> None:
    local = "localhost" if host in EVERYWHERE else host
    while True:
        try:
            socket.create_connection((local, port)).close()
            break
        except OSError:
            time.sleep(0.05)
    url = f"http://{f'[{local}]' if ':' in local else local}:{port}"
    print(f"KNN Lab is running at {url}  (Ctrl+C stops it)", flush=True)
    if host in EVERYWHERE:
        name = names[0] if names else socket.gethostname()
        print(f"Others on this network can open http://{name}:{port}. There is no sign-in.", flush=True)
    if browser:
        webbrowser.open(url)
    KNNClassifier(k=1).fit([[0], [1]], [0, 1]).predict([[0]])  # compile while the browser starts
