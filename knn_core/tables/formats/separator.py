"""Which character separates the cells of a text file."""

import re
from collections import Counter

import numpy as np

from knn_core.tables.blocks import spread
from knn_core.tables.guessing.vocabulary import COMMENT

SEPARATORS = ("\t", ";", ",", "|", " ")  # on equal evidence the earlier wins; " " is any run of spaces or tabs
QUOTED = re.compile(r'"[^"]*"')
NUMBER = re.compile(r"\s*[-+]?\d[\d.]*(,\d+)?([eE][-+]?\d+)?\s*|[\d,]+\.\d+")
OTHER_SEPARATOR = re.compile(r"[\t;,|]")
SAMPLE_LINES = 40
SAMPLE_BYTES = 2**21


def guess_separator(text: bytes) -> str:
    """The one that cuts most lines into equally many cells, and leaves no other separator inside them."""
    if declared := re.match(rb'"?sep=([ -~\t])"?\n', text):  # a line that Excel understands
        return declared[1].decode()
    lines = sample_lines(text)
    uncommented = [line for line in lines if not line.startswith(COMMENT)]
    lines = uncommented if len(uncommented) > 1 else lines
    scores = {separator: _score(lines, separator) for separator in SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else ","


def with_tabs_between_columns(text: bytes) -> bytes | None:
    """For columns that are lined up with spaces, where a cell may hold a single space or be blank. Else None."""
    sample = [line.strip() for line in sample_lines(text)]
    by_gaps, by_spaces = ({len(re.split(gap, line)) for line in sample} for gap in (r"\s\s+|\t", r"\s+"))
    if len(by_spaces) == 1 or by_gaps == {1}:
        return None
    if len(by_gaps) == 1:
        return re.sub(rb"[ \t]{2,}", b"\t", re.sub(rb"(?m)^[ \t]+", b"", text))
    lines = text.decode().splitlines() if b"\t" not in text and len(text) < SAMPLE_BYTES else [""]
    if len(lines) * max(map(len, lines)) > 4 * len(text):
        return None
    taken = (np.array(lines)[:, None].view(np.uint32) > ord(" ")).any(axis=0)
    spans = [slice(*found.span()) for found in re.finditer(rb"\x01(\x00?\x01)*", taken.tobytes())]
    cut = "\n".join("\t".join(line[span].strip() for span in spans) if line.strip() else "" for line in lines)
    return cut.encode() if len(spans) == max(by_gaps) and "  " not in cut else None


def sample_lines(text: bytes) -> list[str]:
    """The first lines and some from all through the file, with quoted text blanked out."""
    middle = len(text) // 2
    length = text.find(b"\n", middle) - text.rfind(b"\n", 0, middle)
    count = min(SAMPLE_LINES, max(3, SAMPLE_BYTES // max(length, 1)))
    starts = [0]
    while len(starts) < count // 2 and (end := text.find(b"\n", starts[-1])) >= 0:
        starts.append(end + 1)
    starts += [text.rfind(b"\n", 0, position) + 1 for position in spread(len(text), count)]
    lines = []
    for start in sorted(set(starts)):
        end = text.find(b"\n", start, start + SAMPLE_BYTES)
        lines.append(text[start : end if end >= 0 else start + SAMPLE_BYTES].decode(errors="replace"))
    return [QUOTED.sub("q", line) for line in lines if line.strip()]


def _score(lines: list[str], separator: str) -> float:
    split_at = None if separator == " " else separator
    widths = [line.count(split_at) + 1 if split_at else len(line.split()) for line in lines]
    cut = [width for width in widths if width > 1]
    if not cut or len(cut) < len(lines) / 3:
        return 0.0
    regular = Counter(cut).most_common(1)[0][1] / len(lines)
    cells = [cell for line in lines for cell in line[:1000].split(split_at)[:30]]
    clean = sum(not OTHER_SEPARATOR.search(cell) or bool(NUMBER.fullmatch(cell)) for cell in cells) / max(len(cells), 1)
    return regular + len(cut) / len(lines) + 2 * clean - 0.05 * (separator == " ")
