"""Bytes into text."""

import codecs
import math
import re

from charset_normalizer import from_bytes

from knn_core.support.errors import InputError
from knn_core.support.wording import quoted

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252",
    "iso8859-1": "Latin-1",
    "cp1250": "Central European (cp1250)",
    "cp1251": "Cyrillic (cp1251)",
    "cp1253": "Greek (cp1253)",
    "cp1254": "Turkish (cp1254)",
    "cp1255": "Hebrew (cp1255)",
    "cp1256": "Arabic (cp1256)",
    "cp1257": "Baltic (cp1257)",
    "cp874": "Thai (cp874)",
    "cp932": "Japanese (cp932)",
    "cp949": "Korean (cp949)",
    "gb18030": "Simplified Chinese (gb18030)",
    "big5": "Traditional Chinese (big5)",
    "mac-roman": "Old Mac (mac-roman)",
}
HOW_TO_CHANGE = (
    "choose its encoding where the file's reading is shown, or with --encoding (--new-encoding for a second table)"
)
NOT_A_TABLE = "This is not a table. It is neither text, nor a workbook, nor a Parquet file."
_CONTROL_BYTES = bytes([*range(9), *range(14, 27), *range(28, 32)])
_PICTURES_AND_DOCUMENTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"%PDF-")
_WORD = rb"[^\s,;|\"']{0,20}"


def decode(data: bytes, asked: str | None, usual: str | None) -> tuple[bytes, str]:
    """The text as UTF-8 with plain line ends, and the encoding that it came in.

    Unless one is `asked` for, that is the first that fits of UTF-8, UTF-16 and the `usual` one or Windows-1252.
    """
    # An empty sample turns off the library's guess at the language, which is often wrong on a table of numbers.
    tried = ["utf_8", "utf_16", *([usual] if usual else ["cp1252", "latin_1"])]
    fit = None if asked else from_bytes(data, steps=1, chunk_size=0, threshold=math.inf, cp_isolation=tried).best()
    encoding = fit.encoding if fit is not None else asked or usual or "utf-8"
    try:
        text, encoding = data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8), codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"There is no encoding called {quoted(encoding)}. Try cp1252, cp1250 or cp1251.") from None
    except UnicodeError:
        raise InputError(f"The text is not in {title(encoding)}: {HOW_TO_CHANGE}.") from None
    head = text[: 2**16]
    if data.startswith(_PICTURES_AND_DOCUMENTS) or len(head.translate(None, _CONTROL_BYTES)) < 0.95 * len(head):
        raise InputError(NOT_A_TABLE)
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text, encoding


def title(encoding: str) -> str:
    return ENCODINGS.get(encoding, encoding)


def encoding_note(text: bytes, encoding: str) -> tuple[str, ...]:
    """Shows a word that would look wrong if the encoding were."""
    if encoding.startswith("utf-8"):
        return ()
    start = max(0, (found.start() if (found := re.search(rb"[\x80-\xff]", text)) else 0) - 20)
    word = re.search(_WORD + (rb"[\x80-\xff]" if found else rb"\w") + _WORD, text[start : start + 1000])
    shown = quoted(word[0].decode(errors="ignore") if word else "")
    return (f"The text was read as {title(encoding)}, which gives {shown}. If that is wrong, {HOW_TO_CHANGE}.",)
