"""Every choice that shapes a model, and the sets of choices that a sweep tries."""

from dataclasses import dataclass, replace
from typing import Any

from knn_core.classifier import KNNClassifier, check_k
from knn_core.data.prepare import SCALES
from knn_core.data.selection import RANKINGS
from knn_core.data.transforms import TRANSFORMS
from knn_core.distances import METRICS, ruler_for
from knn_core.support.errors import InputError
from knn_core.voting import TIES, WEIGHTS

CHOICES = {
    "metric": tuple(METRICS),
    "weights": WEIGHTS,
    "ties": TIES,
    "scale": tuple(SCALES),
    "transform": tuple(TRANSFORMS),
    "ranking": tuple(RANKINGS),
}


@dataclass(frozen=True)
class Settings:
    k: int | None = None  # None: choose it by cross-validation
    metric: str = "euclidean"
    p: float = 3.0
    weights: str = "uniform"
    ties: str = "fair"
    balance: bool = False
    scale: str = "standard"
    transform: str = "none"
    top_features: int | None = None
    ranking: str = "f"
    seed: int = 0

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            if getattr(self, name) not in allowed:
                raise InputError(f"{name} must be one of {', '.join(allowed)}, not {getattr(self, name)!r}.")
        ruler_for("minkowski", self.p)
        if self.k is not None:
            check_k(self.k)
        if self.top_features is not None and self.top_features < 1:
            raise InputError("The number of features to keep must be at least 1.")

    def but(self, **changes: Any) -> "Settings":
        return replace(self, **changes)

    def classifier(self, k: int) -> KNNClassifier:
        return KNNClassifier(k, self.metric, self.p, self.weights, self.ties, self.balance)

    def describe(self) -> str:
        """The settings in a line of plain words, leaving out those at their usual values."""
        parts = [
            "automatic K" if self.k is None else f"K = {self.k}",
            METRICS[self.metric].title + (f" (p = {self.p:g})" if self.metric == "minkowski" else ""),
            "nearer rows count more" if self.weights == "distance" else "",
            "textbook ties" if self.ties == "first" else "",
            "balanced classes" if self.balance else "",
            "" if self.transform == "none" else TRANSFORMS[self.transform],
            "unscaled" if self.scale == "none" else f"{self.scale} scaling",
            f"top {self.top_features:,} features by {RANKINGS[self.ranking]}" if self.top_features else "",
        ]
        return ", ".join(filter(None, parts))


@dataclass(frozen=True)
class Grid:
    """The settings to try, and how to pick among them. An empty tuple keeps the current setting."""

    ks: tuple[int, ...] = tuple(range(1, 51))
    metrics: tuple[str, ...] = ()
    weights: tuple[str, ...] = ()
    scales: tuple[str, ...] = ()
    top_features: tuple[int | None, ...] = ()
    score: str = "accuracy"
    leeway: float = 0.0  # scores within this many standard errors of the best count as equal, and the largest K wins

    @property
    def swept(self) -> dict[str, tuple[Any, ...]]:
        """The values tried for each setting other than K."""
        axes = {
            "metric": self.metrics,
            "weights": self.weights,
            "scale": self.scales,
            "top_features": self.top_features,
        }
        return {name: values for name, values in axes.items() if values}


def automatic_k(settings: Settings) -> Grid:
    return Grid(score="balanced_accuracy" if settings.balance else "accuracy", leeway=0.5)
