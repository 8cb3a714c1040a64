"""Every choice that shapes a model, and the sets of choices that a sweep tries."""

from dataclasses import dataclass, fields, replace
from typing import Any

from knn_core.analysis.scores import SCORES
from knn_core.analysis.tasks import TASKS
from knn_core.data.dataset import Dataset
from knn_core.data.scaling import SCALINGS
from knn_core.data.selection import RANKINGS
from knn_core.data.transforms import TRANSFORMS, Clip, describe_clip, suited_transform, transformed
from knn_core.distances import METRICS
from knn_core.engine.space import takes_codes
from knn_core.support.arrays import Floats
from knn_core.support.errors import InputError
from knn_core.support.inputs import as_ks, check_choice, check_clip, check_k, check_p
from knn_core.voting import TIES, WEIGHTINGS

BY_HAND = {"k", "metric", "weights", "scale", "top_features"}  # naming any of these asks for textbook KNN
_GENES = 200  # fewer features than this are seldom of one kind, which a logarithm of them all supposes

CHOICES = {
    "metric": tuple(METRICS),
    "weights": tuple(WEIGHTINGS),
    "ties": tuple(TIES),
    "scale": tuple(SCALINGS),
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
    clip: Clip | None = None

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            check_choice(name, getattr(self, name), allowed)
        check_p(self.p)
        if self.balance not in (True, False):
            raise InputError(f"balance must be True or False, not {self.balance!r}.")
        if self.k is not None:
            check_k(self.k)
        if self.top_features is not None and not (type(self.top_features) is int and self.top_features > 0):
            raise InputError("The number of features to keep must be at least 1.")
        if type(self.seed) is not int or self.seed < 0:
            raise InputError(f"The seed must be a whole number from 0 up, not {self.seed!r}.")
        if self.clip is not None:
            check_clip(self.clip)

    def but(self, **changes: Any) -> Settings:
        return replace(self, **changes)

    def fitting(self, rows: int) -> Settings:
        """With K lowered, if need be, to what so many training rows allow."""
        return self if self.k is None or self.k <= max(1, rows) else self.but(k=max(1, rows))

    @property
    def learns_k(self) -> bool:
        """Soft votes fade with distance, so learning their scale also settles how many neighbours matter."""
        return self.k is None and self.is_learned and self.weights == "soft"

    @property
    def is_learned(self) -> bool:
        return SCALINGS[self.scale].learns

    @property
    def preparation(self) -> tuple[Any, ...]:
        return self.scale, self.transform, self.clip, self.top_features, self.ranking, self.seed * self.is_learned

    @property
    def coded(self) -> bool:
        return takes_codes(self.metric)

    def transformed(self, values: Floats, dataset: Dataset) -> Floats:
        return transformed(values, dataset, self.transform, self.clip)

    def estimator(self, task: str, k: int) -> Any:
        kind = TASKS[task].estimator
        return kind(**{field.name: getattr(self, field.name) for field in fields(kind)} | {"k": k})

    def describe(self) -> str:
        """The settings in a line of plain words, leaving out those at their usual values."""
        parts = [
            "automatic K" if self.k is None else f"K = {self.k}",
            METRICS[self.metric].title + (f" (p = {self.p:g})" if self.metric == "minkowski" else ""),
            "" if self.weights == Settings.weights else WEIGHTINGS[self.weights].summary,
            "textbook ties" if self.ties == "first" else "",
            "balanced classes" if self.balance else "",
            describe_clip(self.clip) if self.clip else "",
            "" if self.transform == "none" else TRANSFORMS[self.transform],
            SCALINGS[self.scale].summary,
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
    steady: int | None = None  # a K beyond this wins only if no smaller one is its equal

    def __post_init__(self) -> None:
        as_ks(self.ks)
        as_ks([self.steady or 1])
        check_choice("score", self.score, SCORES)
        if not 0 <= self.leeway <= 10:
            raise InputError("The leeway must be from 0 to 10 standard errors.")
        for name, values in self.swept.items():
            for value in values:
                Settings(**{name: value})

    def suiting(self, dataset: Dataset) -> Grid:
        """Left at its default, the score is the headline one for this kind of label."""
        scores = TASKS[dataset.task].scores
        check_choice(f"For {dataset.task}, the score", scores[0] if self.score == Grid.score else self.score, scores)
        return self if self.score in scores else replace(self, score=scores[0])

    def after(self, earlier: Grid) -> Grid:
        """With all that an earlier sweep tried, too."""
        axes = ("ks", "metrics", "weights", "scales", "top_features")
        both: dict[str, Any] = {
            axis: tuple(dict.fromkeys(getattr(self, axis) + getattr(earlier, axis))) for axis in axes
        }
        return replace(self, **both)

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


def automatic(dataset: Dataset) -> Settings:
    return Settings(
        scale="learned",
        weights="soft",
        transform=suited_transform(dataset) if len(dataset.features) > _GENES else "none",
    )


def automatic_k(settings: Settings, dataset: Dataset) -> Grid:
    """Copies take up seats together, so K goes in steps of their number."""
    ks = dict.fromkeys(round(k * dataset.copies) for k in Grid.ks)
    if dataset.targets is not None:
        return Grid(tuple(ks), score="r2", leeway=0.1)
    # Beyond the rows that a main class has in a fold, even its clearest calls would look weak.
    sizes = dataset.class_sizes[dataset.class_sizes >= dataset.class_sizes.max() / 4]
    score = "balanced_accuracy" if settings.balance else "accuracy"
    return Grid(tuple(ks), score=score, leeway=0.5, steady=max(1, int(0.8 * sizes.min())))
