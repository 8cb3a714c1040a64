"""Rows that are square pictures: telling that they are, and turning a drawing into one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knn_core.support.arrays import Floats, Ints
lazy from knn_core.data.dataset import Dataset

_SIDES, _SAMPLE = range(6, 129), 300
_CANVAS = 256  # pixels on which a drawing is made
_PENS = np.linspace(0.08, 0.4, 9)  # as shares of the drawing's height


class Pictures(NamedTuple):
    side: int
    places: Ints  # each feature's pixel, counted along the rows; one that never varied is no feature
    paper: float
    ink: float
    extent: float = 1.0  # the share of its height that a picture usually fills
    cover: float = 0.0  # and its usual darkness

    def darkness(self, values: Floats) -> Floats:
        """Of shape (side, side), from 0 for paper to 1 for ink."""
        pixels = np.zeros(self.side**2)
        pixels[self.places] = np.nan_to_num((values - self.paper) / (self.ink - self.paper))
        return pixels.clip(0, 1).reshape(self.side, self.side)

    def drawn(self, strokes: Sequence[Sequence[float]]) -> Floats:
        """The features of a drawing, as centred, tall and heavy as the pictures. A stroke is x, y, x, y, ... down."""
        lines = [np.reshape(stroke, (-1, 2)) for stroke in strokes if stroke]
        darkness = min((self._inked(lines, pen) for pen in _PENS), key=lambda inked: abs(inked.mean() - self.cover))
        return (self.paper + darkness * (self.ink - self.paper))[self.places].round(2)

    def _inked(self, lines: list[Floats], thickness: float) -> Floats:
        from PIL import Image, ImageDraw

        pen = ImageDraw.Draw(image := Image.new("L", (_CANVAS, _CANVAS)))
        if lines:
            low, high = np.vstack(lines).min(axis=0), np.vstack(lines).max(axis=0)
            width = thickness * self.extent * _CANVAS
            room = self.extent * _CANVAS * np.array([0.72, 1]) - width  # digits are taller than they are wide
            size = np.minimum(room / np.maximum(high - low, 1e-9), room[1] / max(*(high - low), 1e-9))
            for line in lines:
                points = (line - (low + high) / 2) * size + _CANVAS / 2
                pen.line(points.ravel().tolist(), 255, round(width))
                for x, y in points:
                    pen.circle((x, y), width / 2, 255)
        return np.asarray(image.resize((self.side, self.side), Image.Resampling.BOX)).ravel() / 255


def find_pictures(dataset: Dataset) -> Pictures | None:
    """If the columns number a square, and each is more like the one a row below it than one half a row along."""
    others = (dataset.label, dataset.id_column, dataset.group)
    columns = {name: place for place, name in enumerate(name for name in dataset.schema.columns if name not in others)}
    side, features = math.isqrt(len(columns)), dataset.features
    if side not in _SIDES or side**2 != len(columns) or dataset.spellings or len(dataset) < 10:
        return None
    if len(features) < len(columns) / 2 or not columns.keys() >= set(features):
        return None
    sample = np.nan_to_num(dataset.values[:: len(dataset) // _SAMPLE + 1])
    low, high, places = sample.min(), sample.max(), np.array([columns[name] for name in features])
    if not 0 < high - low < 1e100:
        return None
    paper, ink = (low, high) if np.median(sample) < (low + high) / 2 else (high, low)
    pictures = Pictures(side, places, paper, ink)
    pixels = np.array([pictures.darkness(row).ravel() for row in sample])
    changes = pixels - pixels.mean(axis=0)
    below, along = (np.sum(changes[:, lag:] * changes[:, :-lag]) / np.sum(changes**2) for lag in (side, side // 2))
    inked = pixels.reshape(-1, side, side).max(axis=2) > 0.2
    pictures = pictures._replace(extent=max(0.3, inked.mean()), cover=pixels.mean())
    return pictures if below > max(0.3, along + 0.2) else None
