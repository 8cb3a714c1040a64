"""What each cell holds: nothing, a mark for a missing value, text or a number."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from knn_core.engine.threads import in_threads
from knn_core.support.arrays import Flags, Floats
from knn_core.tables.formats.raw import RawTable

type Kinds = NDArray[np.uint8]

# From PLAIN up, every kind is a number.
BLANK, MISSING, TEXT, PLAIN, SETTLED, POINT, COMMA, UNSURE_POINT, UNSURE_COMMA = range(9)

ALWAYS_MISSING = ("?", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
NA_WORDS = ("na", "n/a", "nan", "none", "null", "<na>", "#na", "n.a.", "\\n")
MISSING_NUMBER = (*ALWAYS_MISSING, *NA_WORDS, "-nan", "-", "--", "–", "—", ".", "..", "nd", "n.d.", "missing")

EXPONENT = r"(e[-+]?\d+)?"
SPELLINGS = (  # the first that fits decides; "1,234" is held as 1.234 until the decimal mark is known
    (UNSURE_POINT, r"[1-9]\d{0,2}\.\d{3}"),
    (UNSURE_COMMA, r"[1-9]\d{0,2},\d{3}"),
    (SETTLED, rf"\d+{EXPONENT}|[1-9]\d{{0,2}}([ ']\d{{3}})+|inf|infinity"),
    (POINT, rf"(\d+\.\d*|\.\d+){EXPONENT}|[1-9]\d{{0,2}}((,\d\d)*(,\d{{3}})+|([ ']\d{{3}})+)(\.\d*)?"),
    (COMMA, rf"\d*,\d+{EXPONENT}|[1-9]\d{{0,2}}((\.\d{{3}})+|([ ']\d{{3}})+)(,\d*)?"),
)
SYMBOL = "[$€£¥₹%]"


@dataclass(frozen=True, eq=False)
class Cells:
    """A RawTable with the number (or NaN) and the kind of each of its cells."""

    raw: RawTable
    numbers: Floats
    kinds: Kinds

    @classmethod
    def of(cls, raw: RawTable) -> Cells:
        numbers, kinds = np.empty(len(raw.cells)), np.empty(len(raw.cells), np.uint8)
        chunks = raw.cells.chunks
        starts = np.cumsum([0, *map(len, chunks)])

        def read(index: int) -> None:
            span = slice(starts[index], starts[index + 1])
            numbers[span], kinds[span] = read_cells(chunks[index])

        in_threads(read, range(len(chunks)))
        if raw.stored is not None:
            kinds[raw.stored & (kinds >= PLAIN)] = SETTLED
        return cls(raw, numbers, kinds)

    def padded(self, rows: NDArray[np.int64], width: int) -> Cells:
        raw = self.raw.padded(rows, width)
        numbers, kinds = read_cells(raw.cells.chunks[-1])
        return Cells(raw, np.concatenate([self.numbers, numbers]), np.concatenate([self.kinds, kinds]))


def read_cells(texts: pa.Array) -> tuple[Floats, Kinds]:
    """Arrow converts the plainly written numbers in one pass. What is left is read once per distinct text."""
    plain = _starts_and_ends_like_a_number(texts)
    try:
        _only(texts, plain)[:2000].cast(pa.float64())  # a failing cast is slow, so try a few first
        numbers = _only(texts, plain).cast(pa.float64())
    except pa.ArrowInvalid:
        plain = matches(texts, rf"^-?\d+(\.\d+)?(?i){EXPONENT}$")
        numbers = _only(texts, plain).cast(pa.float64())
    values = np.frombuffer(numbers.buffers()[1], np.float64)[numbers.offset :][: len(texts)].copy()
    kinds = np.full(len(texts), PLAIN, np.uint8)
    rest = np.flatnonzero(~plain)
    values[rest], kinds[rest] = read_spelled(texts.take(rest))
    return values, kinds


def read_spelled(texts: pa.Array) -> tuple[Floats, Kinds]:
    """Reads numbers as people write them: '1.234,5', '$1,200', '12 %', '(3.5)'."""
    coded = texts.dictionary_encode()
    distinct = coded.dictionary
    if not pc.all(pc.string_is_ascii(distinct), min_count=0).as_py():
        distinct = pc.replace_substring(pc.utf8_normalize(distinct, "NFKC"), "−", "-")
        distinct = pc.replace_substring(distinct, "’", "'")
    distinct = pc.ascii_lower(pc.utf8_trim_whitespace(distinct))
    numbers, kinds = np.full(len(distinct), np.nan), np.full(len(distinct), TEXT, np.uint8)
    kinds[flags(pc.is_in(distinct, pa.array(MISSING_NUMBER)))] = MISSING
    kinds[flags(pc.equal(distinct, ""))] = BLANK

    open_ = np.flatnonzero(matches(distinct, r"^[-+(]?([$€£¥₹\d.,][-+$€£¥₹%\d.,' e)]*|inf|infinity)$"))
    if len(open_):
        bare = distinct.take(open_)
        if matches(bare, rf"{SYMBOL}|\(").any():
            bare = pc.replace_substring_regex(bare, r"^\((.*)\)$", r"-\1")
            bare = pc.replace_substring_regex(bare, rf"^([-+]?){SYMBOL} ?| ?{SYMBOL}$", r"\1")
        for kind, pattern in SPELLINGS:
            fits = matches(bare, rf"^[-+]?({pattern})$")
            if fits.any():
                numbers[open_[fits]], kinds[open_[fits]] = _convert(bare.filter(fits), kind), kind
                bare, open_ = bare.filter(~fits), open_[~fits]
    codes = coded.indices.to_numpy()
    return numbers[codes], kinds[codes]


def flags(array: pa.Array) -> Flags:
    return array.to_numpy(zero_copy_only=False)


def matches(texts: pa.Array, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(texts, pattern))


def _convert(texts: pa.Array, kind: int) -> Floats:
    comma = kind in (COMMA, UNSURE_COMMA)
    for grouping in (" ", "'", "." if comma else ","):
        texts = pc.replace_substring(texts, grouping, "")
    return (pc.replace_substring(texts, ",", ".") if comma else texts).cast(pa.float64()).to_numpy()


def _starts_and_ends_like_a_number(texts: pa.Array) -> Flags:
    _, offsets, data = texts.buffers()
    if not data or not len(texts):
        return np.zeros(len(texts), dtype=bool)
    bounds = np.frombuffer(offsets, np.int32)[texts.offset :][: len(texts) + 1]
    codes = np.frombuffer(data, np.uint8)
    first, last = codes.take(bounds[:-1], mode="clip"), codes.take(bounds[1:] - 1, mode="clip")
    return ((first - ord("0") < 10) | (first == ord("-"))) & (last - ord("0") < 10) & (bounds[1:] > bounds[:-1])


def _only(texts: pa.Array, keep: Flags) -> pa.Array:
    """The same cells without a copy, and null where not kept."""
    _, offsets, data = texts.buffers()
    valid = pa.py_buffer(np.packbits(keep, bitorder="little"))
    return pa.Array.from_buffers(pa.string(), len(texts), [valid, offsets.slice(4 * texts.offset), data])
