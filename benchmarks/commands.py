"""Whole processes, from files on disk, against pandas + scikit-learn scripts."""

import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.datasets import load_iris

from benchmarks.timing import best_time, clouds, race, race_header

PEERS = Path(__file__).with_name("peers")


def timed(*arguments, budget=6):
    command = [sys.executable, *map(str, arguments)]
    return best_time(lambda: subprocess.run(command, check=True, capture_output=True).stdout, budget)


def classify(folder, title, X, y, Q, goal):
    train, new = folder / "train.csv", folder / "new.csv"
    pd.DataFrame(X).add_prefix("f").assign(label=np.array(["a", "b", "c"])[y]).to_csv(train, index=False)
    pd.DataFrame(Q).add_prefix("f").to_csv(new, index=False)
    ours, mine = timed("-m", "knn_core", "classify", train, new, "--k", 15)
    peer, theirs = timed(PEERS / "classify_script.py", train, new)
    mine, theirs = (pd.read_csv(io.BytesIO(text)) for text in (mine, theirs))
    assert (mine["prediction"] == theirs["prediction"])[mine["note"].isna()].all()
    race(f"`classify --k 15`, {title}", ours, {"pandas + scikit-learn": peer}, goal)


def write_genes(folder, samples=500, genes=60_000):
    random = np.random.default_rng(0)
    y, names = np.arange(samples) % 2, [f"S{number}" for number in range(samples)]
    values = random.normal(8, 1, (samples, genes))
    values[:, :40] += 0.6 * y[:, None]
    table = pa.table(
        {"gene": [f"G{number}" for number in range(genes)], **dict(zip(names, values.round(3), strict=True))}
    )
    pyarrow.csv.write_csv(table, folder / "genes.csv")
    pd.DataFrame({"sample": names, "label": np.array(["normal", "tumour"])[y]}).to_csv(
        folder / "sheet.csv", index=False
    )
    return folder / "genes.csv", folder / "sheet.csv"


def main():
    race_header()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        X, y = load_iris(return_X_y=True)
        classify(folder, "Iris", X, y, X + 0.01, 1)
        X, y, Q = clouds(100_000, 20, 20_000)
        classify(folder, "100,000 x 20 (20,000)", X.round(6), y, Q.round(6), 2)
        matrix, sheet = write_genes(folder)
        ours, mine = timed("-m", "knn_core", "evaluate", matrix, "--labels", sheet, "--top-features", 50, "--json")
        peer, theirs = timed(PEERS / "genes_script.py", matrix, sheet)
        assert abs(json.loads(mine)["accuracy"] - float(theirs)) < 0.04
        race("`evaluate`, nested, 500 samples x 60,000 genes, top 50", ours, {"pandas + scikit-learn": peer}, 2)
