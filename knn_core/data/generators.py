"""Made-up data. A recipe always gives the same rows, because links depend on it."""

from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState  # unlike default_rng, its numbers are promised never to change
from numpy.typing import NDArray

from knn_core.data.dataset import Dataset, banded
from knn_core.support.arrays import Floats, Ints
from knn_core.support.notes import TRAINING, noted


@dataclass(frozen=True)
class Recipe:
    """Which built-in data to use, and how to generate it."""

    data: str = "moons"
    n: int = 200
    noise: float = 0.3
    classes: int = 2
    seed: int = 0
    genes: int = 500
    informative: int = 20
    effect: float = 1.5
    table: str = ""  # the text of a typed table
    task: str | None = None  # the kind of its label; None leaves it to be guessed


RANGES = {
    "n": (4, 100_000),
    "noise": (0.0, 1.0),
    "classes": (2, 8),
    "seed": (0, 999_999),
    "genes": (2, 20_000),
    "informative": (0, 500),
    "effect": (0.0, 5.0),
}
MAX_GENERATED_CELLS = 4_000_000


def _polar(radius: Floats | float, angle: Floats) -> Floats:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _even(recipe: Recipe) -> Ints:
    return np.arange(recipe.n) % recipe.classes


def _clouds(recipe: Recipe, random: RandomState, labels: Ints) -> tuple[Floats, Ints]:
    centres = _polar(1.5 + 0.35 * recipe.classes, 2 * np.pi * labels / recipe.classes + 3.6)
    return centres + random.normal(0, 0.3 + 3 * recipe.noise, (recipe.n, 2)), labels


def blobs(recipe: Recipe, random: RandomState) -> tuple[Floats, Ints]:
    return _clouds(recipe, random, _even(recipe))


def imbalanced(recipe: Recipe, random: RandomState) -> tuple[Floats, Ints]:
    """Nine rows in ten belong to the first class."""
    row = np.arange(recipe.n)
    points, labels = _clouds(recipe, random, np.where(row % 10 == 1, 1 + row // 10 % (recipe.classes - 1), 0))
    return points * np.where(labels == 0, 1.0, 0.5)[:, None] + [1.0, 0.5] * (labels == 0)[:, None], labels


def moons(recipe: Recipe, random: RandomState) -> tuple[Floats, Ints]:
    labels = _even(recipe)
    points = _polar(2.0, random.uniform(0, np.pi, recipe.n))
    points[:, 0] += 2.2 * labels - 1.1 * (recipe.classes - 1)
    points[:, 1] = np.where(labels % 2, 0.5 - points[:, 1], points[:, 1] - 0.5)
    return points + random.normal(0, 1.6 * recipe.noise, points.shape), labels


def circles(recipe: Recipe, random: RandomState) -> tuple[Floats, Ints]:
    labels = _even(recipe)
    points = _polar(1.0 + 1.5 * labels, random.uniform(0, 2 * np.pi, recipe.n))
    return points + random.normal(0, 1.2 * recipe.noise, points.shape), labels


def spirals(recipe: Recipe, random: RandomState) -> tuple[Floats, Ints]:
    labels, along = _even(recipe), np.sqrt(random.uniform(0.02, 1, recipe.n))
    points = _polar(4 * along, 2 * np.pi * (1.1 * along + labels / recipe.classes))
    return points + random.normal(0, 0.8 * recipe.noise, points.shape), labels


def xor(recipe: Recipe, random: RandomState) -> tuple[Floats, Ints]:
    """A chequerboard with as many squares along each side as there are classes."""
    labels, across = _even(recipe), random.randint(recipe.classes, size=recipe.n)
    squares = np.column_stack([across, (labels - across) % recipe.classes])
    points = 3 * (squares + random.uniform(size=squares.shape) - recipe.classes / 2)
    return points + random.normal(0, 1.2 * recipe.noise, points.shape), labels


def mixture(recipe: Recipe, random: RandomState) -> tuple[Floats, Ints]:
    """Ten overlapping clouds for each class, after Hastie, Tibshirani and Friedman. The seed does not move them."""
    labels, around = _even(recipe), 2 * np.pi * np.arange(recipe.classes) / recipe.classes + 2.6
    scatter = RandomState(7).normal(size=(recipe.classes, 10, 2))
    centres = _polar(0.5 + 0.1 * recipe.classes, around)[:, None] + scatter
    points = centres[labels, random.randint(10, size=recipe.n)] * [1.3, 1]
    return points + random.normal(0, 0.05 + 1.5 * recipe.noise, points.shape), labels


def noise_genes(recipe: Recipe, random: RandomState) -> tuple[Floats, Ints]:
    """Two genes that tell two classes apart, and are the same however many genes of noise follow them."""
    labels = np.arange(min(recipe.n, MAX_GENERATED_CELLS // recipe.genes)) % 2
    values = random.normal(8, 1, (recipe.genes, len(labels))).T
    values[np.arange(len(labels)), labels] += 2.5
    return values, labels


def expression(recipe: Recipe, random: RandomState) -> tuple[Floats, Ints]:
    """Log expression. Each of the first genes is raised or lowered in one class; the rest are noise."""
    labels = _even(recipe)[: MAX_GENERATED_CELLS // recipe.genes]
    values = random.normal(0, 0.4 + 2 * recipe.noise, (recipe.genes, len(labels))).T + random.uniform(
        5, 10, recipe.genes
    )
    gene = np.arange(min(recipe.informative, recipe.genes))
    direction = np.where(gene // recipe.classes % 2, -1, 1)
    values[:, gene] += recipe.effect * direction * (labels[:, None] == gene % recipe.classes)
    return values, labels


def ten_points(recipe: Recipe, random: RandomState) -> tuple[Floats, Ints]:
    blue, orange = [(2, 4), (1, 3), (2, 3), (3, 2), (2, 1)], [(5, 6), (4, 5), (4, 6), (6, 6), (5, 4)]
    return np.array(blue + orange, dtype=float), np.repeat([0, 1], 5)


def two_genes(recipe: Recipe, random: RandomState) -> tuple[Floats, Ints]:
    random = RandomState(42)
    return np.vstack([random.normal(5, 1.5, (50, 2)), random.normal(8, 1.5, (50, 2))]), np.repeat([1, 0], 50)


def canvas(recipe: Recipe, random: RandomState) -> tuple[Floats, Ints]:
    return np.empty((0, 2)), np.empty(0, dtype=np.int64)


def _noisy(truth: Callable[[Floats], Floats], features: int) -> Callable[[Recipe, RandomState], tuple[Floats, Floats]]:
    def make(recipe: Recipe, random: RandomState) -> tuple[Floats, Floats]:
        points = random.uniform(0, 10, (recipe.n, features))
        return points, (truth(points) + random.normal(0, 2.5 * recipe.noise, recipe.n)).round(2)

    return make


class Generator(NamedTuple):
    title: str
    make: Callable[[Recipe, RandomState], tuple[Floats, NDArray[Any]]]
    controls: tuple[str, ...] = ("n", "noise", "classes", "seed")  # the parts of a recipe that it reads
    classes: tuple[str, ...] = ()
    features: tuple[str, ...] = ("x", "y")
    point: tuple[float, ...] | None = None  # where the new point starts
    truth: Callable[[Floats], Floats] | None = None  # if the label is a number: its mean at each point


def _of_numbers(title: str, truth: Callable[[Floats], Floats], features: tuple[str, ...] = ("x",)) -> Generator:
    return Generator(
        title, _noisy(truth, len(features)), ("n", "noise", "seed"), (), features, (5.6,) * len(features), truth
    )


GENERATORS = {
    "moons": Generator("Moons", moons, point=(-1.2, -0.1)),
    "blobs": Generator("Blobs", blobs),
    "circles": Generator("Circles", circles),
    "spirals": Generator("Spirals", spirals),
    "xor": Generator("XOR", xor),
    "imbalanced": Generator("Imbalanced", imbalanced),
    "mixture": Generator("Overlapping mixture", mixture),
    "noise_genes": Generator("Two genes among noise", noise_genes, ("n", "genes", "seed"), ("A", "B"), ()),
    "expression": Generator("Simulated gene expression", expression, tuple(RANGES), features=()),
    "ten_points": Generator("Ten points", ten_points, (), ("blue", "orange"), point=(3.0, 3.0)),
    "two_genes": Generator("Two genes", two_genes, (), ("Disease", "Normal"), ("Gene 1", "Gene 2")),
    "canvas": Generator("Empty canvas", canvas, (), ("A", "B", "C", "D"), point=(5.0, 5.0)),
    "line": _of_numbers("Line (a number)", lambda x: 1 + 0.6 * x[:, 0]),
    "wave": _of_numbers("Wave (a number)", lambda x: 4 + 2.5 * np.sin(1.1 * x[:, 0])),
    "step": _of_numbers("Step (a number)", lambda x: np.where(x[:, 0] < 5, 2.0, 6.0)),
    "hills": _of_numbers("Hills (a number)", lambda x: 4 + 4 * np.sin(0.6 * x).prod(axis=1), ("x1", "x2")),
}


def generate(recipe: Recipe) -> Dataset:
    generator = GENERATORS[recipe.data]
    values, labels = generator.make(recipe, RandomState(recipe.seed))
    notes = []
    if "n" in generator.controls and len(labels) < recipe.n:
        notes.append(f"With {recipe.genes:,} genes, the generator stops at {len(labels):,} samples.")
    classes = generator.classes or tuple(ascii_uppercase[: recipe.classes])
    label: dict[str, Any] = {"labels": labels.astype(np.int64), "classes": classes}
    return Dataset(
        name=generator.title,
        values=np.ascontiguousarray(values),
        features=generator.features or tuple(f"gene {number + 1}" for number in range(values.shape[1])),
        notes=noted(TRAINING, notes),
        **(banded(labels) | {"label": "y"} if generator.truth else label),
    )
