"""Reading and writing whole files, within limits."""

import gzip
import os
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from afteraction.decoding import InvalidJson, WrongShape, decode_json
from afteraction.errors import ArchiveError, FileError

MAX_FILE_BYTES = 512 * 2**20
COMPRESSED_SUFFIXES = (".gz", ".zst")


def _is_compressed(path: Path) -> bool:
    return path.suffix.lower() in COMPRESSED_SUFFIXES


def plain_name(path: Path) -> str:
    """The name that a file had before it was compressed."""
    return path.stem if _is_compressed(path) else path.name


def read_bytes(path: Path) -> bytes:
    """The content of a file, decompressed. Errors leave the path to the caller."""
    try:
        if _is_compressed(path):
            return _decompress(path)
        _check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise ArchiveError(f"cannot be read: {error.strerror}") from None


def read_start(path: Path, size: int) -> bytes:
    """The first `size` bytes that `read_bytes` would give."""
    try:
        if _is_compressed(path):
            return _decompress(path, size)
        with path.open("rb", buffering=0) as stream:
            return stream.read(size)
    except OSError as error:
        raise ArchiveError(f"cannot be read: {error.strerror}") from None


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ArchiveError(f"larger than the limit of {MAX_FILE_BYTES // 2**20} MiB a file")


def _decompress(path: Path, enough: int | None = None) -> bytes:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    content = bytearray()
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else zstd.open(path) as stream:
            while block := stream.read(enough or 2**20):
                content += block
                if enough:
                    break
                _check_size(len(content))
    except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError):
        raise ArchiveError(f"the {path.suffix} data is damaged or cut short") from None
    return bytes(content)


def read_json(path: Path, shape: Any = Any) -> Any:
    """Decode a file that holds one JSON value. Errors name the file, but not its folder."""
    try:
        return decode_json(read_bytes(path), shape)
    except (ArchiveError, InvalidJson, WrongShape) as error:
        raise FileError(path.name, str(error)) from None


def write_atomically(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Replace `path` in one step, so that a failure leaves the old file whole."""
    pieces = [content] if isinstance(content, bytes) else content
    if path.exists() and not path.is_file():  # a pipe or a device must stay what it is
        path.write_bytes(b"".join(pieces))
        return
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as stream:
                if path.exists():
                    draft.chmod(path.stat().st_mode)
                stream.writelines(pieces)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"cannot write {path.name}", str(error.strerror)) from None
