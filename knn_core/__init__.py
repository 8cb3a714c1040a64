"""K-nearest-neighbours from scratch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from knn_core.analysis.decision_map import decision_map
    from knn_core.analysis.sweep import sweep
    from knn_core.classifier import KNNClassifier
    from knn_core.project.project import Project
    from knn_core.regressor import KNNRegressor
    from knn_core.tables.export import to_csv

__all__ = ["KNNClassifier", "KNNRegressor", "Project", "decision_map", "sweep", "to_csv"]

_HOMES = {
    "KNNClassifier": "classifier",
    "KNNRegressor": "regressor",
    "Project": "project.project",
    "decision_map": "analysis.decision_map",
    "sweep": "analysis.sweep",
    "to_csv": "tables.export",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the launcher and `knn-lab inspect` do not wait for numba.
    if name not in _HOMES:
        raise AttributeError(f"module 'knn_core' has no attribute {name!r}")
    return getattr(import_module(f"knn_core.{_HOMES[name]}"), name)
