"""An evaluation's methods, as a paragraph for a paper."""

import hashlib
import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

import numpy as np

from knn_core.analysis.scores import in_a_sentence
from knn_core.analysis.settings import Grid
from knn_core.data.learning.learned import KS
from knn_core.data.prepare import screened
from knn_core.data.scaling import SCALINGS
from knn_core.data.selection import RANKINGS
from knn_core.distances import METRICS
from knn_core.project.evaluation import Evaluation
from knn_core.project.files import Files
from knn_core.project.plan import grid_inside_folds
from knn_core.project.project import Project
from knn_core.project.steps import steps
from knn_core.support.wording import counted, listed, named, number, quoted
from knn_core.tables import Source
from knn_core.voting import WEIGHTINGS

_LIBRARIES = {"knn-lab": "KNN Lab", "numpy": "NumPy", "numba": "Numba", "pandas": "pandas", "pyarrow": "PyArrow"}
_SWEPT = {"metric": "distance", "weights": "votes", "scale": "scaling", "top_features": "number of features"}
_IN_THE_PARAGRAPH = 4  # files; more are only listed after it


def input_files(project: Project) -> list[Source]:
    own = [project.source.training, project.source.sample_sheet] if isinstance(project.source, Files) else []
    own += [project.test, project.test.labels] if project.test and project.split.kind == "file" else []
    return list({(part.name, part.data): part for source in own if source for part in source.parts}.values())


def checksums(project: Project) -> str:
    """As `sha256sum` prints them, and `sha256sum -c` checks them."""
    return "".join(f"{_checksum(file)}  {file.name}\n" for file in input_files(project))


def _checksum(file: Source) -> str:
    return hashlib.sha256(file.data).hexdigest()


def methods(project: Project) -> str:
    evaluation = project.evaluate()
    sentences = [
        _data(project),
        *_reading(project),
        *(step.said for step in steps(project) if "top_features" not in step.undo),
        *_preparation(project, evaluation),
        *_model(project, evaluation),
        f"Performance was estimated by {evaluation.method}, with random seed {project.settings.seed}.",
        f"The analysis used {listed([*_versions(), f'Python {platform.python_version()}'], 10)}.",
    ]
    return " ".join(sentences)


def _data(project: Project) -> str:
    dataset, files = project.dataset, input_files(project)
    sizes = [f"{name} (n = {size:,})" for name, size in zip(dataset.classes, dataset.class_sizes, strict=True) if size]
    origin = listed([f"{file.name} (SHA-256 {_checksum(file)})" for file in files]) or f"KNN Lab's {dataset.name} data"
    origin = f"{len(files)} files, listed with their checksums" if len(files) > _IN_THE_PARAGRAPH else origin
    labels = f"labelled by {quoted(dataset.label)} as {listed(sizes, 12)}"
    if (targets := dataset.targets) is not None:
        labels = f"with {quoted(dataset.label)} to predict (mean {number(targets.mean())}, SD {number(targets.std())})"
    rows, features = ("sample", "gene") if dataset.schema.genes_in_rows else ("row", "feature")
    return (
        f"The data came from {origin}. The training data had {counted(len(dataset), rows)} and "
        f"{counted(len(dataset.features), features)}, {labels}."
        + f" {counted(len(project.edits), 'edit')} had been made by hand."
        * bool(project.edits)
    )


def _reading(project: Project) -> list[str]:
    if not isinstance(project.source, Files):
        return []
    loaded, by_reason = project.source.loaded, dict[str, list[str]]()
    for name, why in loaded.ignored.items():
        by_reason.setdefault(why, []).append(name)
    left_out = listed([f"{named(names)} ({why})" for why, names in by_reason.items()], 12)
    return [*loaded.conversions, *[f"Not used as features were {left_out}."] * bool(left_out)]


def _preparation(project: Project, evaluation: Evaluation) -> list[str]:
    dataset, settings, done = evaluation.dataset, project.settings, []
    if settings.is_learned and not settings.top_features and screened(len(dataset), len(dataset.features)):
        done.append("features were screened by their ANOVA F")
    if settings.top_features:
        done.append(f"the {settings.top_features:,} features with the highest {RANKINGS[settings.ranking]} were kept")
    done += ["missing numbers were replaced by the median"] * bool(np.isnan(dataset.values).any())
    done += ["categories were one-hot encoded"] * bool(dataset.categories)
    if settings.is_learned:
        done.append(
            "a weight and a piecewise-linear curve for each feature, and linear blends of the features, were learned "
            "by neighbourhood components analysis"
        )
    elif settings.scale != "none":
        done.append(f"{SCALINGS[settings.scale].summary} was applied")
    return [f"Using the training rows of each split alone, {listed(done)}."] if done else []


def _model(project: Project, evaluation: Evaluation) -> list[str]:
    asked, used = project.settings, evaluation.settings
    metric = METRICS[used.metric].title + (f" (p = {used.p:g})" if used.metric == "minkowski" else "")
    how = "Predictions came from" if evaluation.dataset.targets is None else "Each prediction was the mean of"
    weight = WEIGHTINGS[used.weights].working
    said = [
        f"{how} the K = {used.k} nearest neighbours by {metric} distance, with "
        + (f"weights of {weight[0]}" if weight else "equal weights")
        + (", each divided by the size of its class." if used.balance else ".")
    ]
    grid = grid_inside_folds(evaluation.dataset, asked, project.tuned)
    where = "in the training data" if project.split.kind == "file" else "again inside each fold, blind to its test rows"
    if grid:
        score = in_a_sentence(grid.suiting(project.dataset).score)
        said.append(f"{_ranges(grid, len(project.dataset))} chosen for the best {score} by cross-validation, {where}.")
    elif asked.learns_k:
        said.append(f"K, at most {KS[-1]}, was set to hold nearly all of the weight, {where}.")
    if project.goal:
        threshold = f"{project.threshold:g}" if project.threshold is not None else f"a threshold chosen by F1 {where}"
        said.append(f"{quoted(str(project.find))} was called from a vote share of {threshold}.")
    return said


def _ranges(grid: Grid, rows: int) -> str:
    is_run = len(grid.ks) > 2 and len(grid.ks) == max(grid.ks) - min(grid.ks) + 1
    tried = f"{min(grid.ks)} to {max(grid.ks)}" if is_run else listed(sorted(grid.ks), 60)
    parts = [f"K ({tried}{', as far as the training rows allowed' * (max(grid.ks) > rows / 2)})"]
    for name, values in grid.swept.items():
        parts.append(f"the {_SWEPT[name]} ({listed([value or 'all' for value in values], 12)})")
    return listed(parts) + (" were" if grid.swept else " was")


def _versions() -> list[str]:
    found = []
    for package, title in _LIBRARIES.items():
        with suppress(PackageNotFoundError):  # a clone that was never installed
            found.append(f"{title} {version(package)}")
    return found
