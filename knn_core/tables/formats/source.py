"""The bytes of a file, unpacked and decoded."""

import gzip
import io
import os
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from charset_normalizer import from_bytes

from knn_core.support import limits
from knn_core.support.errors import InputError

ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
CONTROL_BYTES = bytes([*range(9), *range(14, 27), *range(28, 32)])
PICTURES_AND_DOCUMENTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"%PDF-")
NOT_A_TABLE = "This is not a table. It is neither text, nor an Excel workbook, nor a Parquet file."


@dataclass(frozen=True)
class Source:
    """An uploaded file, a file on disk or pasted text."""

    name: str
    data: bytes = field(repr=False)
    sheet: str | None = None  # the part of a workbook that is meant
    labels: "Source | None" = None  # a second table's own sample sheet
    is_file: bool = True  # whether its owner has a file of that name

    @classmethod
    def from_path(cls, path: str | os.PathLike[str], sheet: str | None = None) -> "Source":
        path = Path(path)
        try:
            if path.is_dir():
                raise InputError(f"{path} is a folder, not a file.")
            size = path.stat().st_size
            check_size(size)
            with path.open("rb") as file:
                data = file.read(size or limits.MAX_FILE_BYTES + 1)  # a pipe has no size
        except FileNotFoundError:
            raise InputError(f"The file {path} does not exist.") from None
        except OSError as error:
            raise InputError(f"The file {path} cannot be read: {error.strerror}.") from None
        return cls(os.fsencode(path.name).decode(errors="replace"), data, sheet)


def check_size(size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise InputError(f"The file is larger than the limit of {limits.MAX_FILE_BYTES >> 20:,} MB.")


def check_unpacked_size(size: int) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise InputError(f"The file unpacks to more than the limit of {limits.MAX_UNPACKED_BYTES >> 20:,} MB.")


def gunzip(data: bytes) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while piece := file.read(2**22):
                check_unpacked_size(unpacked.tell() + len(piece))
                unpacked.write(piece)
    except (OSError, EOFError, zlib.error):
        raise InputError("The .gz file is damaged or cut short.") from None
    return unpacked.getvalue()


def decode(data: bytes) -> tuple[bytes, str]:
    """The text as UTF-8 with plain line ends, and the name of the encoding it came in."""
    fits = from_bytes(data, cp_isolation=list(ENCODINGS), threshold=1.0)
    match = min(fits, key=lambda fit: fit.encoding == "cp1252", default=None)  # nearly any bytes fit cp1252
    if match is None or data.startswith(PICTURES_AND_DOCUMENTS):
        raise InputError(NOT_A_TABLE)
    text = (data if match.encoding == "utf_8" else str(match).encode()).removeprefix(b"\xef\xbb\xbf")
    head = text[: 2**16]
    if len(head.translate(None, CONTROL_BYTES)) < 0.95 * len(head):
        raise InputError(NOT_A_TABLE)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text, ENCODINGS[match.encoding]
