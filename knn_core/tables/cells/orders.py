"""Ordered categories, such as low, medium and high, which are measured by their places in the order."""

import re
from collections.abc import Sequence

from knn_core.tables.names import value_key

_SCALES = (
    "none, very low, low, lower, medium, med, mid, middle, moderate, normal, high, upper, very high, vhigh",
    "none, mild, moderate, severe, very severe",
    "xs, tiny, s, small, m, med, medium, l, large, big, xl, xxl, huge",
    "very poor, very bad, poor, bad, fair, ok, average, medium, good, very good, great, excellent",
    "strongly disagree, disagree, somewhat disagree, neutral, somewhat agree, agree, strongly agree",
    "never, rarely, seldom, sometimes, occasionally, often, frequently, usually, always",
    "i, ii, iii, iv, v, vi, vii, viii, ix, x",
)
_NUMBER = re.compile(r"(?<![\w.])-\d+(\.\d+)?|\d+(\.\d+)?")
_JOINTS = re.compile(r"\b(under|below|less|than|up|to|over|above|more|and|or|plus|older|younger)\b")
_WORD = re.compile(r"[^\W\d]+")
_BELOW = re.compile(r"(?i)\s*(<|≤|under|below|less|up to)")


def natural_order(names: Sequence[str]) -> tuple[str, ...] | None:
    """By a common scale of words, or by the first number of each if all have one unit. Else None."""
    for scale in _SCALES:
        places = {value_key(word): place for place, word in enumerate(scale.split(", "))}
        if all(value_key(name) in places for name in names):
            return tuple(sorted(names, key=lambda name: places[value_key(name)]))
    units = {frozenset(word.rstrip("s") for word in _WORD.findall(_JOINTS.sub(" ", name.lower()))) for name in names}
    if len(units) > 1:  # 500 mg and 1 g, or 250K and 1M
        return None
    found = {name: _NUMBER.search(name.replace(",", "")) for name in names}
    keys = {name: (float(first[0]), not _BELOW.match(name)) for name, first in found.items() if first}
    return tuple(sorted(keys, key=keys.__getitem__)) if len(set(keys.values())) == len(names) else None
