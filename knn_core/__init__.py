"""K-nearest-neighbours from scratch."""

# Lazy, so that the command can get ready for Ctrl-C before numba loads.
lazy from knn_core.analysis.decision_map import decision_map
lazy from knn_core.analysis.sweep import sweep
lazy from knn_core.classifier import KNNClassifier
lazy from knn_core.project.project import Project
lazy from knn_core.regressor import KNNRegressor
lazy from knn_core.tables.export import to_csv

__all__ = ["KNNClassifier", "KNNRegressor", "Project", "decision_map", "sweep", "to_csv"]
