"""One cap on the memory of all a server's visitors.

Room is claimed before it is used, and is free again when its owner goes. Nothing is ever taken from an owner, so only
the one who asks for too much is refused.
"""

import gc
import threading
import weakref

from knn_core.support.errors import NoRoom

# At the peak of the work that a table is put to.
_CELL_BYTES, _ROW_BYTES, _SHARE_BYTES, _COVERED_CLASSES = 64, 300, 40, 10
VISITOR_BYTES = 2 * 2**20  # a smaller claim always succeeds, so that those who are here can go on
_FOR_LARGE_CLAIMS = 0.9  # of the cap, so that one large table cannot shut out visitors who need little

cap: int | None = None  # in bytes

_claims: dict[int, int] = {}
_lock = threading.Lock()


def for_table(rows: int, cells: int) -> int:
    return int(rows) * _ROW_BYTES + int(cells) * _CELL_BYTES


def check(size: int, need: str = "that needs") -> None:
    """Refuse unless this many bytes could be claimed now."""
    if cap is None or size < VISITOR_BYTES or size <= _free(size, cap):
        return
    gc.collect()  # what its owners have let go of may still be held by a cycle
    if size > (free := _free(size, cap)):
        advice = (
            "" if size > _FOR_LARGE_CLAIMS * cap else ", or try again once you or others have forgotten some uploads"
        )
        raise NoRoom(
            f"This server is short of memory: {need} at least {-(-size >> 20):,} MB, and its visitors have "
            f"{max(0, free) >> 20:,} MB left between them. Use a smaller table or your own computer{advice}."
        )


def claim(owner: object, size: int, need: str = "that needs") -> None:
    """For as long as `owner` lives."""
    with _lock:
        if cap is not None and id(owner) not in _claims:
            check(size, need)
            _claims[id(owner)] = size
            weakref.finalize(owner, _claims.pop, id(owner))


def claim_shares(owner: object, rows: int, classes: int, whose: str = "") -> None:
    """For each row's share of each class. A table's own claim covers the first few classes."""
    size = rows * max(0, classes - _COVERED_CLASSES) * _SHARE_BYTES
    claim(owner, size, f"the votes of {rows:,} rows{whose} for {classes:,} classes need")


def _free(size: int, cap: int) -> int:
    return int(cap * (_FOR_LARGE_CLAIMS if size > VISITOR_BYTES else 1)) - sum(_claims.copy().values())
