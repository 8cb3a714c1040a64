"""The bytes of a file, or of several that make one table."""

import io
import os
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from knn_core.support import limits
from knn_core.support.errors import InputError
from knn_core.support.wording import quoted
from knn_core.tables.formats.archive import worth_reading
from knn_core.tables.table import ReadOptions

_TOGETHER = b"files given together"  # the comment of a zip that holds them


@dataclass(frozen=True)
class Source:
    """An uploaded file, a file on disk or pasted text."""

    name: str
    data: bytes = field(repr=False)
    reading: ReadOptions = field(default_factory=ReadOptions)  # how a second table is to be read
    labels: Source | None = None  # a second table's own sample sheet
    is_file: bool = True  # whether its owner has a file of that name

    @classmethod
    def from_path(cls, path: str | os.PathLike[str]) -> Source:
        """A file, or a folder with a file of counts for each sample."""
        path = Path(path)
        try:
            if path.is_dir():
                inside = [file.relative_to(path).as_posix() for file in sorted(path.rglob("*")) if file.is_file()]
                if len(names := worth_reading(inside)) < 2:
                    raise InputError(f"{path} is a folder, and does not hold a file of counts for each sample.")
                return cls.from_paths([path / name for name in names], Path(os.path.abspath(path)).parent)
            size = path.stat().st_size
            check_size(size)
            with path.open("rb") as file:
                data = file.read(size or limits.MAX_FILE_BYTES + 1)  # a pipe has no size
        except FileNotFoundError:
            raise InputError(f"The file {path} does not exist.") from None
        except OSError as error:
            raise InputError(f"The file {path} cannot be read: {error.strerror}.") from None
        return cls(_printable(path.name), data)

    @classmethod
    def from_paths(cls, paths: Sequence[str | os.PathLike[str]], above: Path | None = None) -> Source:
        """Each is named from a folder `above` them all, since a folder may be what names its sample."""
        if len(paths) == 1:
            return cls.from_path(paths[0])
        whole = [Path(os.path.abspath(path)) for path in paths]
        shared, parts = above or os.path.commonpath([path.parent for path in whole]), list[Source]()
        for path, full in zip(paths, whole, strict=True):
            parts.append(cls(_printable(full.relative_to(shared).as_posix()), cls.from_path(path).data))
            check_size(sum(len(part.data) for part in parts))
        return cls.together(parts)

    @classmethod
    def together(cls, parts: Sequence[Source]) -> Source:
        if len(parts) == 1:
            return parts[0]
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.comment = _TOGETHER
            for part in parts:
                if part.name in archive.NameToInfo:
                    raise InputError(
                        f"Several files are called {quoted(part.name)}. If their folders name the samples, "
                        "give a zip of the folders."
                    )
                archive.writestr(zipfile.ZipInfo(part.name), part.data)
        return cls(f"{parts[0].name} and {len(parts) - 1:,} more", packed.getvalue())

    @property
    def parts(self) -> list[Source]:
        """The user's own files."""
        if not self.data.endswith(_TOGETHER):
            return [self]
        with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
            return [Source(name, archive.read(name), is_file=self.is_file) for name in archive.namelist()]


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def check_size(size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise InputError(f"The file is larger than the limit of {limits.MAX_FILE_BYTES >> 20:,} MB.")
