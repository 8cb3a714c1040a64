"""The files inside a .gz, a .zip or a .tar, which are only ever unpacked into memory."""

import gzip
import io
import re
import tarfile
import zipfile
import zlib

from knn_core.support import limits, memory
from knn_core.support.errors import InputError

_HIDDEN = re.compile(r"(^|/)(\.[^/]|__MACOSX/|~\$)")
_COUNTS = re.compile(r"(?i)ReadsPerGene|htseq|count")
_ABOUT = re.compile(r"(?i)(^|/)(readme|licen[cs]e|index$)|\.(md|pdf|names|html?|docx?|log|out|summary|[bs]am|bai)$")
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile, tarfile.TarError)


def check_unpacked_size(size: int) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise InputError(f"The file unpacks to more than the limit of {limits.MAX_UNPACKED_BYTES >> 20:,} MB.")
    memory.check(3 * size)  # its bytes, its text and its cells


def worth_reading(names: list[str]) -> list[str]:
    """Without what comes along with tables: hidden files, descriptions, and an aligner's other output."""
    names = [name for name in names if not _HIDDEN.search(name) and not _ABOUT.search(name)]
    counts = [name for name in names if _COUNTS.search(name.rpartition("/")[2])]
    return counts if len(counts) > 1 else names


def unpacked(name: str, data: bytes) -> tuple[dict[str, bytes], str]:
    """The files by name, and how they were packed. A file that is not packed is the only one."""
    kind = "gzip" * data.startswith(b"\x1f\x8b")
    try:
        data, files = _gunzipped(data, 0), {}
        if data.startswith(b"PK\x03\x04"):
            kind, archive = "zip", zipfile.ZipFile(io.BytesIO(data))
            if any(entry.endswith(("xl/workbook.xml", "content.xml")) for entry in archive.namelist()):
                return {name: data}, ""
            check_unpacked_size(sum(entry.file_size for entry in archive.infolist()))
            inside = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
            files = {each: archive.read(each) for each in worth_reading(inside)}
        elif data.startswith(b"ustar", 257):
            kind = "tar"
            with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
                check_unpacked_size(sum(entry.size for entry in tar))
                inside = [entry.name for entry in tar if entry.isfile()]
                files = {each: tar.extractfile(each).read() for each in worth_reading(inside)}  # type: ignore[union-attr]
        else:
            return {name: data}, kind
        for each in files:
            files[each] = _gunzipped(files[each], sum(map(len, files.values())))
    except _DAMAGE:
        raise InputError(f"The {kind} file or workbook is damaged, cut short or locked with a password.") from None
    if not files:
        raise InputError(f"The {kind} file holds no table.")
    return files, kind


def _gunzipped(data: bytes, so_far: int) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    whole = io.BytesIO()
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        while piece := file.read(2**22):
            check_unpacked_size(so_far + whole.tell() + len(piece))
            whole.write(piece)
    return whole.getvalue()
