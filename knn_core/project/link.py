"""A scene as the query of a URL, and back. docs/links.md describes the format.

A link leaves out what is at its usual value, so changing a default or a generator needs a new `VERSION`
and a migration; the tests hold links of every version.
"""

import base64
import json
import math
import zlib
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any
from urllib.parse import urlencode

from knn_core.analysis.settings import Settings
from knn_core.data.edits import apply_edits, edit_from, numbers_from
from knn_core.data.generators import GENERATORS, RANGES, Recipe
from knn_core.support.errors import InputError
from knn_core.support.limits import MAX_FEATURES, MAX_LINK_CHARACTERS, MAX_LINK_UNPACKED_BYTES, MAX_ROWS
from pages.ui.playground.scene import TITLES, TYPED, UPLOAD, Scene, built_in, scene_of

VERSION = "1"

_SWITCHES = ("all_lines", "shading", "working", "presenting", "hidden")
_SETTING_NAMES = {field.name: field.name for field in fields(Settings)} | {"seed": "fold_seed"}
_SETTING_RANGES = {"k": (1, MAX_ROWS), "p": (1.0, 100.0), "top_features": (1, MAX_FEATURES), "seed": RANGES["seed"]}
_RIVAL = "vs_"
_READABLE_POINT = 8  # a point of more features than this is packed


def to_query(scene: Scene) -> str:
    recipe = scene.recipe
    if recipe.data == UPLOAD:
        raise InputError("Uploaded data never goes into a link. Links work for built-in, drawn and typed data.")
    usual = scene_of(recipe.data)
    query: dict[str, Any] = {"v": VERSION, "data": recipe.data}
    controls = GENERATORS[recipe.data].controls if recipe.data in GENERATORS else ()
    query |= {name: getattr(recipe, name) for name in controls if getattr(recipe, name) != getattr(usual.recipe, name)}
    query |= _differences(scene.settings, usual.settings, "")
    if scene.rival is not None:
        query |= _differences(scene.rival, usual.settings, _RIVAL)
    query |= {name: getattr(scene, name) for name in _SWITCHES if getattr(scene, name) != getattr(usual, name)}
    query |= {name: value for name in ("row", "axes", "window") if (value := getattr(scene, name)) is not None}
    packed: dict[str, Any] = {"edits": scene.edits, "table": recipe.table if recipe.data == TYPED else ""}
    if scene.point is not None:
        point = tuple(None if math.isnan(value) else value for value in scene.point)
        (query if len(point) <= _READABLE_POINT else packed)["point"] = point
    if packed := {name: value for name, value in packed.items() if value}:
        text = json.dumps(packed, separators=(",", ":")).encode()
        if len(text) > MAX_LINK_UNPACKED_BYTES:
            raise _too_long()
        query["packed"] = base64.urlsafe_b64encode(zlib.compress(text)).decode().rstrip("=")
    link = urlencode({name: _spelled(value) for name, value in query.items()}, safe=",")
    if len(link) > MAX_LINK_CHARACTERS:
        raise _too_long()
    return link


def address_of(scene: Scene) -> str:
    """The query to keep in the address bar, so that a reload loses as little as it can."""
    try:
        return "" if scene == Scene() else to_query(scene)
    except InputError:
        return f"data={UPLOAD}" if scene.recipe.data == UPLOAD else f"data={scene.recipe.data}"


def from_query(query: Mapping[str, str]) -> Scene:
    """The scene that a link asks for. Any fault in it raises InputError, whose message repeats none of the link."""
    if query.get("v", VERSION) != VERSION:
        raise InputError("This link is damaged, or comes from a newer KNN Lab.")
    if query.get("data") == UPLOAD:
        raise InputError("An upload is not kept in a link, or across a reload. Upload it again on the Data page.")
    try:
        if sum(map(len, query.values())) > MAX_LINK_CHARACTERS:
            raise ValueError
        return _read(query)
    except (ValueError, TypeError, zlib.error, RecursionError):
        raise InputError("This link is damaged, or asks for more than a link may.") from None


def _too_long() -> InputError:
    return InputError("This scene is too large for a link. Download the data as CSV instead.")


def _differences(settings: Settings, usual: Settings, prefix: str) -> dict[str, Any]:
    changed = {name: value for name, value in asdict(settings).items() if name == "k" or value != getattr(usual, name)}
    return {prefix + _SETTING_NAMES[name]: "auto" if value is None else value for name, value in changed.items()}


def _spelled(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join("" if item is None else _spelled(item) for item in value) or "pca"
    return str(int(value)) if isinstance(value, bool) else str(value).removesuffix(".0")


def _read(query: Mapping[str, str]) -> Scene:
    data = query.get("data", Recipe.data)
    if data not in TITLES:
        raise ValueError
    usual, packed = scene_of(data), _unpacked(query.get("packed"))
    numbers = {name: _within(query[name], *RANGES[name]) for name in RANGES if name in query}
    recipe = replace(usual.recipe, table=str(packed.get("table", "")), **numbers)
    point = packed.get("point")
    if "point" in query:
        point = [float(text) if text else None for text in query["point"].split(",")]
    scene = usual.but(
        recipe=recipe,
        settings=_settings(query, usual.settings, ""),
        rival=_settings(query, usual.settings, _RIVAL) if _RIVAL + "k" in query else None,
        edits=tuple(map(edit_from, packed.get("edits", ()))),
        point=None if point is None else tuple(math.nan if x is None else numbers_from([x])[0] for x in point),
        row=int(query["row"]) if "row" in query else None,
        axes=None
        if "axes" not in query
        else ()
        if query["axes"] == "pca"
        else tuple(map(int, query["axes"].split(","))),
        window=window_from([float(x) for x in query["window"].split(",")]) if "window" in query else None,
        **{name: _switch(query[name]) for name in _SWITCHES if name in query},
    )
    dataset = apply_edits(built_in(recipe), scene.edits)
    width = len(dataset.features)
    if (
        (scene.point is not None and len(scene.point) != width)
        or (scene.row is not None and not (0 <= scene.row < MAX_ROWS and scene.row in dataset.row_serials))
        or (scene.axes and (len(scene.axes) != 2 or not all(0 <= axis < width for axis in scene.axes)))
    ):
        raise ValueError
    return scene


def window_from(given: Any) -> tuple[float, ...]:
    left, right, bottom, top = numbers_from(given)
    if not (left < right and bottom < top):
        raise InputError("A window needs some width and some height.")
    return left, right, bottom, top


def _unpacked(text: str | None) -> dict[str, Any]:
    if text is None:
        return {}
    unpacker = zlib.decompressobj()
    data = unpacker.decompress(base64.urlsafe_b64decode(text + "=="), MAX_LINK_UNPACKED_BYTES + 1)
    if not unpacker.eof:
        raise ValueError
    return dict(json.loads(data))


def _settings(query: Mapping[str, str], usual: Settings, prefix: str) -> Settings:
    changes: dict[str, Any] = {
        name: query[prefix + key] for name, key in _SETTING_NAMES.items() if prefix + key in query
    }
    for name, text in changes.items():
        if name in _SETTING_RANGES:
            changes[name] = None if (name, text) == ("k", "auto") else _within(text, *_SETTING_RANGES[name])
        elif name == "balance":
            changes[name] = _switch(text)
    return usual.but(**changes)


def _within(text: str, low: Any, high: Any) -> Any:
    value = type(low)(text)
    if not low <= value <= high:
        raise ValueError
    return value


def _switch(text: str) -> bool:
    return bool(_within(text, 0, 1))
