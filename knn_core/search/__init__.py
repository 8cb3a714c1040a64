"""Exact nearest-neighbour search: the one tuned place. `index` is the way in; docs/architecture.md explains it."""

from knn_core.search.index import Index
from knn_core.search.settle import Neighbours

__all__ = ["Index", "Neighbours"]
