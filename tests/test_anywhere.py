"""Machines and outputs that are not as they should be."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from knn_core import Project
from knn_core.cli import launcher
from knn_core.output.script import script
from tests.helpers import ROOT

COMMAND = [sys.executable, "-m", "knn_core"]
KERNEL = "from knn_core.engine.compiled import kernel\n\n@kernel\ndef twice(x):\n    return 2 * x\n\nprint(twice(21))\n"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's devices and limits")


@pytest.fixture
def classify(tmp_path):
    rows = "".join(f"{n % 17}.5,\x1b[31m{'ab'[n % 17 > 8]}\n" for n in range(40))
    (table := tmp_path / "t.csv").write_text("x,kind\n" + rows + "".join(f"{n}.25,\n" for n in range(200)))
    return [*COMMAND, "classify", table, "--k", "3"]


def test_a_kernel_runs_with_a_damaged_cache_or_nowhere_to_keep_one(tmp_path):
    (script := tmp_path / "job.py").write_text(KERNEL)
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def output(**more):
        return subprocess.check_output([sys.executable, script], env=environment | {"PYTHONPATH": str(ROOT)} | more)

    assert output().strip() == b"42"
    (index,) = (cache := tmp_path / "__pycache__").glob("*.nbi")
    index.write_bytes(index.read_bytes()[:40])
    assert output().strip() == b"42" and index.stat().st_size > 40
    shutil.rmtree(cache)
    cache.write_text("no folder can be made here, even by root")
    assert output(HOME=str(cache), XDG_CACHE_HOME=str(cache)).strip() == b"42"


@on_linux
def test_a_full_disk_is_one_message(classify):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(classify, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and done.stderr.endswith("cannot be written: No space left on device.\n")


@on_linux
def test_a_short_write_is_no_success(classify, tmp_path):
    limited = ["bash", "-c", 'ulimit -f 2; exec "$@"', "-", *classify]
    with (tmp_path / "out.csv").open("w") as output:
        done = subprocess.run(
            limited, stdout=output, stderr=subprocess.PIPE, env=os.environ | {"PYTHONUNBUFFERED": "1"}
        )
    assert done.returncode == 2 and b"cannot be written" in done.stderr


@on_linux
def test_a_files_escape_codes_do_not_reach_the_terminal(classify):
    screen, terminal = os.openpty()
    with subprocess.Popen(classify, stdout=terminal, stderr=subprocess.DEVNULL) as process:
        shown = b""
        while shown.count(b"\n") < 201:
            shown += os.read(screen, 65536)
    os.close(screen), os.close(terminal)
    assert process.returncode == 0 and b"[31m" in shown and b"\x1b" not in shown


@on_linux
def test_an_exported_script_does_not_pass_off_a_short_write(tmp_path):
    (file := tmp_path / "job.py").write_text(script(Project.built_in("moons", n=400), "evaluate"))
    limited = ["bash", "-c", 'ulimit -f 2; exec "$@"', "-", sys.executable, "-u", file]
    with (tmp_path / "out.csv").open("w") as output:
        done = subprocess.run(
            limited, stdout=output, stderr=subprocess.PIPE, env=os.environ | {"PYTHONPATH": str(ROOT)}
        )
    assert done.returncode and b"File too large" in done.stderr


@on_linux
def test_ctrl_c_while_the_libraries_load_leaves_no_traceback(classify):
    def as_on_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(classify, stderr=subprocess.PIPE, preexec_fn=as_on_a_terminal) as process:
        while "pyarrow" not in Path(f"/proc/{process.pid}/maps").read_text():
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 130


def test_the_address_to_share_is_one_that_is_served(capsys):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        launcher._announce("0.0.0.0", port := listener.getsockname()[1], False, ["knn.example"])
    assert f"can open http://knn.example:{port}." in capsys.readouterr().out
    assert "--server.allowedHosts=knn.example" in launcher.server_flags("0.0.0.0", port, ["knn.example"])


def test_a_plain_command_loads_no_library_that_it_does_not_use(classify):
    imports = subprocess.run([sys.executable, "-X", "importtime", *classify[1:]], capture_output=True, text=True).stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in imports.splitlines()}
    assert "numba" in loaded and not loaded & {"sklearn", "plotly", "streamlit", "xlsxwriter", "python_calamine"}
