import io
import json

import numpy as np
import pandas as pd
import pytest

from tests.awkward import GOOD, REFUSED, USABLE
from tests.helpers import GOLUB, TABLES, knn_lab, needs_real_tables


@pytest.fixture
def train(tmp_path):
    GOOD.to_csv(tmp_path / "train.csv", index=False)
    return tmp_path / "train.csv"


def as_json(*arguments):
    finished = knn_lab(*arguments, "--json")
    assert finished.status == 0, finished.stderr
    return json.loads(finished.stdout)


def as_table(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def test_inspect_evaluate_and_tune(train):
    facts = as_json("inspect", train, "--ignore", "c")
    assert (facts["rows"], facts["label"], facts["classes"]) == (40, "label", {"no": 20, "yes": 20})
    assert (facts["numeric"], facts["categorical"], list(facts["ignored"])) == (["a", "b"], [], ["c"])
    assert 'guessed: "label"' in knn_lab("inspect", train).stderr

    best, *rest = as_json("tune", train)
    assert all(best["accuracy"] >= other["accuracy"] for other in rest)
    scores = as_json("evaluate", train, "--k", best["k"], "--metric", best["metric"], "--weights", best["weights"])
    assert scores["accuracy"] == pytest.approx(best["accuracy"]) == np.trace(scores["confusion"]) / 40
    assert (scores["baseline"], scores["nested"], as_json("evaluate", train)["nested"]) == (0.5, False, True)
    assert as_json("evaluate", train, "--test", train, "--k", 1)["accuracy"] == 1


def test_classify_keeps_the_users_columns_as_they_came(train, tmp_path):
    (new := tmp_path / "new.csv").write_text("c,id,remark,b,a\n-1.50,007,=cmd(),2,3\n,008,,,\n")
    table = as_table(knn_lab("classify", train, new, "--k", 3).stdout)
    assert list(table)[:8] == ["c", "id", "remark", "b", "a", "prediction", "vote_share", "note"]
    assert table.iloc[0, :3].tolist() == ["-1.50", "007", "'=cmd()"]
    assert table["prediction"][0] in ("no", "yes") and table["prediction"][1] == ""


def test_classify_fills_in_blank_labels(tmp_path):
    GOOD.assign(label=GOOD["label"].where(GOOD.index > 2)).to_csv(path := tmp_path / "t.csv", index=False)
    assert len(as_table(knn_lab("classify", path).stdout)) == 3


def test_training_rows_are_not_passed_off_as_unseen(train):
    assert "40 of the 40 are copies of training rows" in knn_lab("evaluate", train, "--test", train).stdout


def test_new_rows_on_another_sheet_and_a_year_that_is_not_the_label(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx", engine="xlsxwriter") as book:
        table = GOOD.rename(columns={"label": "Sorte"}).assign(Jahr=[2019, 2020, 2021, 2021] * 10)
        table.to_excel(book, sheet_name="Data", index=False)
        table[:3].drop(columns="Sorte").to_excel(book, sheet_name="New", index=False)
    assert as_json("inspect", path)["label"] == "Sorte"
    assert len(as_table(knn_lab("classify", path, path, "--new-sheet", "New").stdout)) == 3


def test_an_output_never_replaces_an_input(train, tmp_path):
    before = train.read_bytes()
    assert knn_lab("classify", train, train, "-o", train).status == 2 and train.read_bytes() == before
    assert knn_lab("classify", train, train, "-o", tmp_path / "out.xlsx").stdout == ""
    assert pd.read_excel(tmp_path / "out.xlsx", engine="openpyxl")["a"].tolist() == GOOD["a"].tolist()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--k", "41"], "only 40 training rows"),
        (["--k", "0"], "from 1 up"),
        (["--metric", "nearest"], "metric must be one of"),
        (["--label", "lable"], 'Did you mean "label"'),
        (["--transform", "log2"], "negative"),
        (["--folds", "1"], "at least two folds"),
        (["--test", "nowhere.csv"], "does not exist"),
    ],
)
def test_a_bad_option_is_one_message(train, options, cause):
    status, output, message = knn_lab("evaluate", train, *options)
    assert (status, output, message.count("\n")) == (2, "", 1) and cause in message


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("command", ["inspect", "tune", "evaluate", "predict"])
@pytest.mark.parametrize("name", [*REFUSED, *USABLE])
def test_awkward_files(command, name, tmp_path):
    data, cause = REFUSED.get(name, (USABLE.get(name), None))
    (path := tmp_path / "t.csv").write_bytes(data)
    status, output, message = knn_lab(command, path, *[path] * (command == "predict"))
    assert (status, bool(output)) == ((2, False) if cause else (0, True)), message
    assert cause is None or cause in message


@needs_real_tables
def test_titanic_needs_no_option_and_no_order(tmp_path):
    train, test = TABLES / "titanic_train.csv", TABLES / "titanic_test.csv"
    table = as_table(knn_lab("classify", train, test).stdout)
    assert len(table) == 418 and set(table["prediction"]) == {"0", "1"}
    pd.read_csv(train, dtype=str).sort_values("Survived").to_csv(tmp_path / "sorted.csv", index=False)
    assert as_table(knn_lab("classify", tmp_path / "sorted.csv", test).stdout)["prediction"].equals(table["prediction"])


@needs_real_tables
@pytest.mark.parametrize(("genes", "right"), [("50", 29), ("all", 24)])
def test_golub(genes, right):
    assert as_json("evaluate", *GOLUB, "--k", 3, "--top-features", genes)["accuracy"] == pytest.approx(right / 34)
