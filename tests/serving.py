"""A server and a browser to try the dashboard with. The benchmarks use them too."""

import shutil
import socket
import subprocess
import sys
import sysconfig
import time
import venv
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
HOST = "127.0.0.1"
KNN_LAB = (sys.executable, "-m", "knn_core", "--no-browser", "--port")
STREAMLIT = (sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.address=127.0.0.1")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


class Server(NamedTuple):
    url: str
    pid: int


@contextmanager
def served(command=KNN_LAB, log=subprocess.DEVNULL, **options):
    """Run `command`, followed by a free port, until the block ends."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    process = subprocess.Popen([*map(str, command), str(port)], stdout=log, stderr=log, **options)
    try:
        for _ in range(3000):
            assert process.poll() is None, "the server stopped"
            with socket.socket() as probe:
                if probe.connect_ex((HOST, port)) == 0:
                    break
            time.sleep(0.02)
        yield Server(f"http://{HOST}:{port}", process.pid)
    finally:
        process.kill()
        process.wait()


def launch_chromium(playwright):
    """A Chromium from the PATH or Playwright's own, or None."""
    on_path = map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"))
    path = next(filter(None, on_path), playwright.chromium.executable_path)
    return playwright.chromium.launch(executable_path=path, args=QUIET) if Path(path).exists() else None


def installed(folder, what):
    """Build and install `what` in a new environment that borrows only the libraries, and return its `knn-lab`."""
    venv.create(home := folder / "environment")
    paths = sysconfig.get_paths(scheme="venv", vars={"base": home, "platbase": home})
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = shutil.which("python", path=paths["scripts"])
    options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    subprocess.run([python, "-m", "pip", "install", *options, str(what)], check=True, cwd=folder)
    for compiled in ROOT.glob("knn_core/**/__pycache__/*.nb?"):  # numba uses them only for the very same source
        (copy := Path(paths["purelib"], compiled.relative_to(ROOT))).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(compiled, copy)
    return shutil.which("knn-lab", path=paths["scripts"])
