"""The project's shape: which way imports run, how it installs, and that its manual is true."""

import ast
import doctest
import http.client
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest

from knn_core.data import samples
from pages.ui.session import Session
from tests.helpers import ROOT, knn_lab
from tests.serving import KNN_LAB, installed, served

# A module may import those on its own line and below.
LAYERS = [
    "pages __main__ cli",
    "output",
    "project",
    "analysis tables",
    "data",
    "classifier regressor",
    "engine",
    "voting",
    "distances",
    "support",
]
DEPTH = {name: depth for depth, line in enumerate(LAYERS) for name in line.split()}
SOURCE = {*ROOT.glob("knn_core/**/*.py"), *ROOT.glob("pages/**/*.py")}
DOCS = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
IRIS = Path(samples.__file__).with_name("iris.csv")


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_streamlits_private_parts_are_used_in_one_file():
    users = {
        path.name
        for path in SOURCE
        for name in imports(path)
        if re.match(r"streamlit\.(runtime|web\.server|net_util)", name)
    }
    assert users == {"internals.py"}


def test_imports_run_one_way():
    for path in SOURCE - {ROOT / "knn_core" / "__init__.py"}:
        top, second, *_ = path.relative_to(ROOT).with_suffix("").parts
        layer = top if top == "pages" else second
        for name in imports(path):
            package, part, *_ = [*name.split("."), ""]
            if package in ("knn_core", "pages"):
                assert DEPTH[part if package == "knn_core" else package] >= DEPTH[layer], f"{path} imports {name}"
            assert package != "pages" or layer == "pages", path
            assert package != "streamlit" or layer == "pages" or path.stem == "launcher", path
            for_peers = path.stem == "peers" and "neighbors" not in name
            assert package not in ("sklearn", "scipy", "faiss") or name.startswith("sklearn.utils.") or for_peers, path


@pytest.mark.parametrize("source", ["a wheel", "a git URL"])
def test_it_installs_and_classifies_outside_the_checkout(source, tmp_path):
    if source == "a git URL" and not (ROOT / ".git").exists():
        pytest.skip("this copy is not a git checkout")
    command = installed(tmp_path, ROOT if source == "a wheel" else f"git+{ROOT.as_uri()}")
    answer = subprocess.run([command, "classify", IRIS, IRIS, "--k", "1"], cwd=tmp_path, capture_output=True, text=True)
    assert answer.stdout.splitlines()[-1].split(",")[4:6] == ["virginica", "virginica"], answer.stderr
    (package,) = tmp_path.glob("environment/**/site-packages/knn_core")
    assert (package / "_app" / ".streamlit" / "config.toml").exists()
    assert not any(package.with_name(name).exists() for name in ("app.py", "pages", "tests"))


def test_host_and_name_decide_who_is_served():
    """A page on another site must not reach the app by pointing its own name at this machine."""
    handshake = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }

    def status(url, name):
        connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=30)
        connection.request("GET", "/_stcore/stream", headers=handshake | {"Host": name, "Origin": f"http://{name}"})
        return connection.getresponse().status

    with served((*KNN_LAB[:-1], "--host", "127.0.0.1", "--name", "knn.example", "--port")) as server:
        assert [status(server.url, name) for name in ("localhost", "knn.example", "other.example")] == [101, 101, 403]


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    """The files that the manual's examples name."""
    monkeypatch.chdir(tmp_path)
    penguins = pd.read_csv(IRIS.with_name("penguins.csv"))
    penguins.to_csv("train.csv", index=False)
    penguins[::9].to_csv("test.csv", index=False)
    penguins[::9].drop(columns="species").to_csv("new.csv", index=False)
    counts = pd.DataFrame(np.random.default_rng(0).negative_binomial(1, 0.002, (300, 24))).add_prefix("s")
    counts.rename(index="GENE{}".format).iloc[:, :20].to_csv("counts.csv", index_label="gene")
    counts.rename(index="GENE{}".format).iloc[:, 20:].to_csv("new_counts.csv", index_label="gene")
    pd.DataFrame({"sample": counts.columns[:20], "tissue": ["tumour", "normal"] * 10}).to_csv(
        "samples.csv", index=False
    )
    shutil.copytree(IRIS.parent, "knn_core/data/samples")


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_the_manuals_examples_run_and_its_links_lead_somewhere(page, example_files):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for command in re.findall(r"^knn-lab ((?:inspect|tune|fit|evaluate|classify) .*)$", text, re.MULTILINE):
        finished = knn_lab(*shlex.split(command, comments=True))
        assert finished.status == 0, (command, finished.stderr)
    for link in re.findall(r"`/?\?([\w=&,.-]+)`", text):
        (tab := Session()).open_link(dict(parse_qsl(link)))
        assert tab.board.settings().k and not tab.notice
    session = doctest.DocTestParser().get_doctest(text.replace("```", "\n"), {}, page.name, None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(session).failed == 0
