"""Our model file: an uncompressed zip of one JSON document and some .npy arrays."""

import io
import json
import math
import struct
import zipfile
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from .._support import Source, is_plain_file, name_of, writing

VERSION = 2
MAGIC = b"PK\x03\x04"

_DOCUMENT = "w2vlite.json"
_ALIGNMENT = 64  # of the arrays within the file, for the sake of memory maps
_HEADER_BYTES, _ZIP64_BYTES = 30, 20  # of a zip member's header, before its name and after its extra field
_PADDING_FIELD = 0xD935  # the id that Android's zipalign gives to padding


class _ForwardOnly(io.RawIOBase):
    """Keeps zipfile from seeking back, which compressed and remote files cannot do."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._position = 0

    def write(self, data: Any) -> int:
        self._file.write(data)
        self._position += len(data)
        return len(data)

    def tell(self) -> int:
        return self._position


def write_container(target: Source, content: Any, arrays: Sequence[np.ndarray]) -> None:
    """Write `content`, which JSON can hold, and the arrays that it refers to by number."""
    document = json.dumps({"version": VERSION, "content": content}, allow_nan=False, separators=(",", ":"))
    with writing(target) as file, _ForwardOnly(file) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document)
        for number, array in enumerate(arrays):
            info = zipfile.ZipInfo(f"{number}.npy")
            padding = -(stream.tell() + _HEADER_BYTES + len(info.filename) + 4 + _ZIP64_BYTES) % _ALIGNMENT
            info.extra = struct.pack("<HH", _PADDING_FIELD, padding) + bytes(padding)
            with archive.open(info, "w", force_zip64=True) as member:
                npy.write_array(member, array, allow_pickle=False)


def check_mappable(source: Source, mmap: str | None) -> None:
    """Raise an error if `mmap` asks for what this file cannot give."""
    if mmap and not is_plain_file(source):
        raise OSError(f"cannot memory-map {name_of(source)}: that needs the path of a local, uncompressed file")


def read_container(file: IO[bytes], name: str, mmap: Any) -> tuple[Any, list[np.ndarray]]:
    """Return what `write_container` was given. Checksums are verified, except those of mapped arrays."""
    if mmap == "r+":
        raise ValueError("mmap='r+' would write behind the file's checksums; use mmap='c', and save your changes")
    size = file.seek(0, io.SEEK_END)
    try:
        with zipfile.ZipFile(file) as archive:
            for info in archive.infolist():
                if info.compress_type != zipfile.ZIP_STORED or max(info.file_size, info.compress_size) > size:
                    raise ValueError(f"its member {info.filename} is compressed, or larger than the file")
            document = json.loads(archive.read(_DOCUMENT))
            if document["version"] <= VERSION:
                members = [archive.getinfo(f"{number}.npy") for number in range(len(archive.infolist()) - 1)]
                return document["content"], [_read_array(archive, file, info, mmap) for info in members]
    except (zipfile.BadZipFile, EOFError, KeyError, OSError, RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"{name} is damaged, cut off or not a w2vlite file: {error}") from error
    raise ValueError(f"{name} has format version {document['version']}, so it needs a newer w2vlite")


def _read_array(archive: zipfile.ZipFile, file: IO[bytes], info: zipfile.ZipInfo, mmap: Any) -> np.ndarray:
    with archive.open(info) as member:
        shape, by_column, dtype = read_array_header(member, info.file_size, info.filename)
        order: Any = "F" if by_column else "C"
        if mmap and shape and math.prod(shape):
            file.seek(info.header_offset + _HEADER_BYTES - 4)
            start = info.header_offset + _HEADER_BYTES + sum(struct.unpack("<HH", file.read(4))) + member.tell()
            return np.memmap(file, dtype, mmap, start, shape, order)
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)


def read_array_header(file: IO[bytes], size: int, name: str) -> tuple[tuple[int, ...], bool, np.dtype]:
    """Read the start of a .npy file of `size` bytes, and check its claim before anything is allocated."""
    try:
        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(file)
    except Exception as error:  # NumPy parses the header as Python source, which fails in many ways
        raise ValueError(f"{name} has no valid .npy header: {error}") from error
    if dtype.hasobject or file.tell() + math.prod(shape) * dtype.itemsize != size:
        raise ValueError(f"{name} does not hold the {dtype} array of shape {shape} that its header claims")
    return shape, by_column, dtype
