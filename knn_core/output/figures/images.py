"""Decision maps and regions as small PNG images, which travel and draw far faster than a heatmap."""

import base64
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from knn_core.data.dataset import Dataset
from knn_core.output.figures.style import COLOURS, LEVEL_COLOURS, NEUTRAL, styles_of
from knn_core.support.arrays import Floats

_LEVELS = 256 // len(COLOURS)
_FAINTEST, _STRONGEST = 20, 76  # opacity out of 255, at an even split and at a unanimous vote


_REGION_PIXELS = 200_000


def _data_url(cells: NDArray[np.uint8], palette: list[tuple[int, ...]]) -> str:
    image, file = Image.fromarray(cells), io.BytesIO()
    image.putpalette([channel for entry in palette for channel in entry], "RGBA")
    image.save(file, "PNG", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


_SHADES = [
    (*ImageColor.getrgb(colour), round(np.interp(level, [0, 1, _LEVELS - 1], [0, _FAINTEST, _STRONGEST])))
    for colour in COLOURS
    for level in range(_LEVELS)
]


_LEVEL_SHADES = [(0, 0, 0, 0), *((*ImageColor.getrgb(colour), 105) for colour in LEVEL_COLOURS)]


def map_image(dataset: Dataset, winners: NDArray[Any], shares: Floats) -> str:
    """Each cell in its answer's colour: the larger the vote share, the stronger. Uncalled cells are clear."""
    if dataset.targets is not None:
        return _data_url((styles_of(dataset, winners) + 1).astype(np.uint8), _LEVEL_SHADES)
    even = 1 / max(2, int(np.count_nonzero(dataset.class_sizes)))
    levels = 1 + np.rint(((shares - even) / (1 - even)).clip(0, 1) * (_LEVELS - 2))
    return _data_url(np.where(winners < 0, 0, winners % len(COLOURS) * _LEVELS + levels).astype(np.uint8), _SHADES)


def region_image(depths: Floats) -> str:
    """A faint tint with a firm edge, which runs between the cells where their depth passes 0."""
    finer = max(1, round((_REGION_PIXELS / depths.size) ** 0.5))
    size = (finer * depths.shape[1], finer * depths.shape[0])
    inside = np.asarray(Image.fromarray(depths.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)) >= 0
    around = np.pad(inside, 1, mode="edge")
    interior = around[:-2, 1:-1] & around[2:, 1:-1] & around[1:-1, :-2] & around[1:-1, 2:]
    cells = inside.astype(np.uint8) + (inside & ~interior)
    return _data_url(cells, [(*ImageColor.getrgb(NEUTRAL), opacity) for opacity in (0, 60, 255)])


def picture(dataset: Dataset, values: Floats) -> str:
    """One row of a dataset of pictures, dark on white, and enlarged so that nothing that shows it blurs it."""
    assert dataset.pictures is not None
    cells, larger = (
        np.rint(15 * dataset.pictures.darkness(values)).astype(np.uint8),
        max(1, 56 // dataset.pictures.side),
    )
    return _data_url(cells.repeat(larger, 0).repeat(larger, 1), [(*[255 - 16 * level] * 3, 255) for level in range(16)])
