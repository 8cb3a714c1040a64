"""Saved projects, and `Project` from Python."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from knn_core import Project, to_csv
from knn_core.analysis import model
from knn_core.data import samples
from knn_core.data.generators import Recipe
from knn_core.project import project as project_module
from knn_core.support import limits
from knn_core.tables import Source
from tests.awkward import USABLE
from tests.helpers import knn_lab

PENGUINS = Path(samples.__file__).with_name("penguins.csv")
VERSION_1 = Path(__file__).with_name("version_1.knnlab")


def reopened(data, **options):
    return Project.open(Source("study.knnlab", data), **options)


def rezipped(data, change):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(parts["project.json"])
    change(manifest, parts)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in (parts | {"project.json": json.dumps(manifest)}).items():
            archive.writestr(name, part)
    return packed.getvalue()


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--k", "auto"],
        ["--label", "island", "--ignore", "sex", "--min-share", "0.9", "--metric", "mahalanobis", "--balance"],
        ["--k", "4", "--top-features", "3", "--transform", "log2", "--scale", "robust", "--weights", "distance"],
    ],
)
def test_a_fitted_file_predicts_the_same_without_its_table_and_without_fitting(options, tmp_path, monkeypatch):
    (train := tmp_path / "train.csv").write_bytes(PENGUINS.read_bytes())
    pd.read_csv(PENGUINS)[::3].assign(body_mass_g=lambda t: t["body_mass_g"] + 30).to_csv(new := tmp_path / "new.csv")
    expected, fitted = knn_lab("classify", train, new, *options), knn_lab("fit", train, *options, "-o", tmp_path / "m")
    assert "contains the training rows" in fitted.stderr and "ight on" in fitted.stdout
    scores = knn_lab("evaluate", train, *(o for o in options if o not in ("--min-share", "0.9")), "--json").stdout
    assert knn_lab("evaluate", tmp_path / "m", "--json").stdout == scores
    train.unlink()
    monkeypatch.setattr(project_module, "choose", None)
    monkeypatch.setattr(model, "prepare", None)
    assert knn_lab("classify", tmp_path / "m", new) == expected
    monkeypatch.undo()
    recorded = json.loads(knn_lab("inspect", tmp_path / "m", "--json").stdout)["score"]
    assert all(value == json.loads(scores)[name] for name, value in recorded.items())


def test_a_version_1_file_opens_whole():
    """People have stored such files: if this fails, add a version and a migration."""
    project = Project.open(VERSION_1)
    assert (len(project.unedited), len(project.dataset), project.dataset.group) == (83, 81, "nest")
    assert (project.files.reading.separator, project.files.choices.ignore) == (";", ("sex",))
    assert (project.settings.describe(), project.min_share) == ("K = 2, Manhattan, robust scaling", 0.8)
    assert (project.tuned.ks, project.split.folds, project.saved.view) == ((2, 8), 3, "row=5")
    assert project.fitted.score["method"].startswith("3-fold stratified cross-validation of 81 rows")
    assert to_csv(project.classify().table) == VERSION_1.with_suffix(".csv").read_bytes()
    assert "sex" in project.but(ignore=[]).dataset.features


def test_a_version_1_file_with_a_learned_model_opens_whole():
    project = Project.open(file := VERSION_1.with_stem("version_1_learned"))
    assert (project.settings.scale, project.find, project.threshold) == ("learned", "Chinstrap", None)
    assert project.settled_goal().threshold == project.fitted.threshold
    assert to_csv(project.classify().table) == file.with_suffix(".csv").read_bytes()


def test_a_version_2_file_of_numbers_opens_whole():
    project = Project.open(file := VERSION_1.with_stem("version_2"))
    assert (project.dataset.task, project.dataset.label, project.settings.clip) == ("numbers", "body_mass_g", (0, 220))
    choices = project.files.choices
    assert (choices.where, choices.types) == (("island != Torgersen",), {"year": "category"})
    assert project.margins() == project.fitted.margins and project.fitted.score["r2"] > 0.7
    assert to_csv(project.predict().table) == file.with_suffix(".csv").read_bytes()


def test_a_version_3_file_opens_whole():
    project = Project.open(file := VERSION_1.with_stem("version_3"))
    assert (project.split.full, project.split.kind, project.settings.is_learned) == (True, "loo", True)
    assert project.fitted.score["method"].startswith("leave-one-out over 342 rows, with all but the neighbours")
    assert to_csv(project.classify().table) == file.with_suffix(".csv").read_bytes()


def test_all_that_was_chosen_comes_back_and_can_be_changed():
    project = Project.open(PENGUINS, k="auto", ignore="sex", folds="holdout", edits=[("relabel", 1, [0], [])])
    project = project.tune(ks=range(1, 9), metrics=["manhattan", "cosine"])
    back = reopened(project.to_bytes())
    assert back.options == project.options and back.dataset.fingerprint == project.dataset.fingerprint
    assert back.evaluate().verdict == project.evaluate().verdict and back.evaluate().nesting
    assert back.to_bytes() == project.to_bytes()
    assert back.but(scale="none").fitted is None and back.but(scale="none").but(scale="standard").fitted
    assert back.but(label="island", edits=[]).dataset.classes == ("Biscoe", "Dream", "Torgersen")
    with pytest.raises(ValueError, match="edits"):
        back.but(label="island")


@pytest.mark.parametrize("name", USABLE)
def test_awkward_tables_are_saved_exactly(name):
    project = Project.open(source := Source("t.csv", USABLE[name]))
    assert to_csv(reopened(project.to_bytes()).predict(source).table) == to_csv(project.predict(source).table)


def test_a_study_and_an_empty_canvas_can_be_saved():
    counts = pd.DataFrame(np.random.default_rng(0).negative_binomial(1, 0.002, (300, 24))).add_prefix("s")
    counts = counts.rename(index="GENE{}".format).rename_axis("gene").reset_index()
    sheet = pd.DataFrame({"sample": counts.columns[1:21], "tissue": ["tumour", "normal"] * 10})
    project = Project.open(counts, labels=sheet, transform="log-cpm", top_features=20)
    for new in (None, counts[:250]):
        assert to_csv(reopened(project.to_bytes()).classify(new).table) == to_csv(project.classify(new).table)
    assert len(reopened(Project.built_in("canvas").to_bytes()).dataset) == 0


@given(st.data())
def test_a_damaged_file_is_refused_or_unharmed(data):
    whole = VERSION_1.read_bytes()
    at, cut = data.draw(st.integers(0, len(whole) - 1)), data.draw(st.sampled_from([1, 30, 10**6]))
    try:
        project = reopened(whole[:at] + data.draw(st.binary(max_size=2)) + whole[at + cut :])
    except ValueError as error:
        assert str(error).startswith("study.knnlab: ")
    else:
        assert to_csv(project.classify().table) == VERSION_1.with_suffix(".csv").read_bytes()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest, parts: manifest.update(version=99), "newer KNN Lab"),
        (lambda manifest, parts: parts.update(padding=bytes(2**21)), "unpacks to more than"),
        (lambda manifest, parts: parts.pop("rows/labels.npy"), "damaged"),
        (lambda manifest, parts: parts.update({"rows/labels.npy": npy(np.full(83, 99))}), "damaged"),
        (lambda manifest, parts: parts.update({"rows/values.npy": pickle.dumps(np.zeros((83, 5)))}), "damaged"),
        (lambda manifest, parts: parts.update({"model/numeric.npy": npy(np.arange(4) + 50)}), "damaged"),
        (lambda manifest, parts: manifest["options"].update(metric="miles"), "damaged"),
        (lambda manifest, parts: manifest["options"].update(labels=str(PENGUINS)), "damaged"),
        (lambda manifest, parts: manifest["options"].update(new=str(PENGUINS)), "damaged"),
    ],
)
def test_a_file_that_cannot_be_trusted_gets_one_clear_refusal(change, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    (path := tmp_path / "m.knnlab").write_bytes(rezipped(VERSION_1.read_bytes(), change))
    status, output, message = knn_lab("classify", path)
    assert (status, output, message.count("\n")) == (2, "", 1) and cause in message


def test_a_project_too_large_to_open_again_is_not_saved(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 20_000)
    with pytest.raises(ValueError, match="too large to save"):
        Project.open(PENGUINS).to_bytes()


def test_saving_never_replaces_a_table_and_leaves_out_one_that_does_not_fit(tmp_path):
    for name in ("train.csv", "train"):
        (path := tmp_path / name).write_bytes(PENGUINS.read_bytes())
        with pytest.raises(ValueError, match=r"not a project|End its name in .knnlab"):
            Project.open(path).save(path)
        assert path.read_bytes() == PENGUINS.read_bytes()
    moons = Project.built_in("penguins", new=PENGUINS).but(source=Recipe("moons"))
    assert moons.new is not None and reopened(moons.to_bytes()).new is None


def test_a_second_sweep_does_not_hide_the_first():
    noise = Project.built_in("expression", n=60, informative=0, seed=1).tune(metrics=["euclidean", "manhattan"])
    assert noise.tune(ks=np.array([noise.settings.k])).evaluate().scores == noise.evaluate().scores


def test_a_project_never_changes_and_names_what_it_cannot_take():
    project = Project.open(pd.read_csv(PENGUINS), k=np.int64(3))
    assert project.but(k=9).settings.k == 9 and project.settings.k == 3
    for options, cause in [
        ({"kk": 1}, "no option called kk"),
        ({"label": "specis"}, "Did you mean"),
        ({"new": 3}, "path"),
    ]:
        with pytest.raises(ValueError, match=cause):
            project.but(**options)
