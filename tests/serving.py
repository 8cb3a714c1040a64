"""A server and a browser to try the dashboard with. The benchmarks use them too."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

KNN_LAB = (sys.executable, "-m", "knn_core", "--no-browser", "--port")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


class Server(NamedTuple):
    url: str
    pid: int


@contextmanager
def served(command=KNN_LAB, host="127.0.0.1", log=subprocess.DEVNULL, **options):
    """Run `command`, followed by a free port, until the block ends."""
    with socket.create_server((host, 0)) as probe:
        port = probe.getsockname()[1]
    process = subprocess.Popen([*map(str, command), str(port)], stdout=log, stderr=log, **options)
    try:
        for _ in range(3000):
            assert process.poll() is None, "the server stopped"
            with socket.socket() as probe:
                if probe.connect_ex((host, port)) == 0:
                    break
            time.sleep(0.02)
        yield Server(f"http://{host}:{port}", process.pid)
    finally:
        process.kill()
        process.wait()


def launch_chromium(playwright):
    """A Chromium from the PATH or Playwright's own, or None."""
    on_path = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    path = next(filter(None, on_path), playwright.chromium.executable_path)
    return playwright.chromium.launch(executable_path=path, args=QUIET) if Path(path).exists() else None
