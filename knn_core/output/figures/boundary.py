"""The line between a map's classes, as an SVG path."""

import numpy as np

from knn_core.support.arrays import Ints

_MOST_PIECES = 15_000  # beyond that it is all boundary, and says nothing
_SIDES = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])  # from a corner between four cells: up, right, down, left


def boundary_path(winners: Ints) -> dict[str, str]:
    """Marching squares, in half cells from the top left. A cell below 0 has no class, and so no edge."""
    a, b, c, d = winners[:-1, :-1], winners[:-1, 1:], winners[1:, 1:], winners[1:, :-1]
    crossed = np.stack([(p != q) & (p >= 0) & (q >= 0) for p, q in ((a, b), (b, c), (c, d), (d, a))], axis=-1)
    down, across = np.nonzero(crossed.any(axis=-1))
    corners, crossed = 2 * np.column_stack([across, down]) + 2, crossed[down, across]
    simple = crossed.sum(axis=1) == 2  # one line passes; where more meet, each runs to the corner
    ends, (which, side) = _SIDES[np.nonzero(crossed[simple])[1].reshape(-1, 2)], np.nonzero(crossed[~simple])
    starts = np.vstack([corners[simple] + ends[:, 0], corners[~simple][which]])
    pieces = np.hstack([starts, np.vstack([ends[:, 1] - ends[:, 0], _SIDES[side]])])
    path = "M%d %dl%d %d" * len(pieces) % tuple(pieces.ravel().tolist()) if len(pieces) <= _MOST_PIECES else ""
    return {"d": path, "viewBox": f"0 0 {2 * winners.shape[1]} {2 * winners.shape[0]}"}
