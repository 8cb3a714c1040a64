from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from knn_core import Project
from knn_core.analysis.settings import Settings
from knn_core.cli.commands import run as main
from knn_core.data.dataset import Dataset
from knn_core.data.generators import Recipe

ROOT = Path(__file__).parents[1]
TABLES = ROOT.parent / "shared" / "tables"
GOLUB = [
    TABLES / "golub_train.csv",
    "--labels",
    TABLES / "golub_labels.csv",
    "--test",
    TABLES / "golub_independent.csv",
]

needs_real_tables = pytest.mark.skipif(not TABLES.is_dir(), reason="the real tables are not beside this checkout")


def dataset_of(X, y, **extra):
    classes, labels = np.unique(y, return_inverse=True)
    X = np.ascontiguousarray(X, dtype=float)
    return Dataset("test", X, tuple(f"f{j}" for j in range(X.shape[1])), labels, tuple(map(str, classes)), **extra)


def overlapping(rows=150, features=4, classes=3, seed=0):
    """Classes that overlap, in features of very different sizes, with no ties."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(rows) % classes)
    X = random.normal(size=(rows, features)) + 1.2 * random.normal(size=(classes, features))[y]
    return X * 10.0 ** (np.arange(features) % 4) + 5, y


class Finished(NamedTuple):
    status: int
    stdout: str
    stderr: str


def knn_lab(*arguments):
    """Run the command line in this process, which is far quicker than starting another."""
    with CliRunner().isolation() as (out, err, _), patch("sys.argv", ["knn-lab", *map(str, arguments)]):
        with pytest.raises(SystemExit) as stop:
            main()
        return Finished(stop.value.code, out.getvalue().decode(), err.getvalue().decode())


def nasty_table():
    """A CSV whose column and class names try to be something other than text. Its hosts do not exist."""
    names = [
        "![a](http://x.invalid/a.png)",
        '<b class="pwned">b</b>',
        "$c^2$ :smile: **d**",
        "'''\"\"\" %{x} www.x.invalid",
    ]
    classes = ["=1+1", "<img src=x onerror=window.pwned=1>", "[e](http://x.invalid) $f$ \\"]
    X, y = overlapping(60)
    table = pd.DataFrame(X.round(3), columns=names).assign(**{"<i>class</i>": np.array(classes)[y]})
    return table.to_csv(index=False).encode(), names, classes


def project_of(dataset, settings=None, **options):
    return Project(Recipe(), dataset, dataset, settings or Settings()).but(**options)


def rare(rows=2000, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 4)).round(3)).add_prefix("m")
    return table.assign(label=np.where(random.random(rows) < 1 / (1 + np.exp(3.3 - 1.2 * table["m0"])), "yes", "no"))


def prices(rows, seed=0):
    """A number that bends with one feature, and varies more in one category."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"size": random.uniform(1, 4, rows), "age": random.normal(size=rows)})
    table = table.assign(noise=random.normal(size=rows), kind=random.choice(["flat", "house"], rows))
    scatter = random.normal(size=rows) * np.where(table["kind"] == "house", 1.5, 0.5)
    return table.assign(
        price=20 + 3 * np.sin(2 * table["size"]) - table["age"] + 4 * (table["kind"] == "house") + scatter
    ).round(3)
