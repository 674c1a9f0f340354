"""Our model file: an uncompressed zip of one JSON document and some .npy arrays.

A value that JSON lacks becomes an object of one entry, such as {"tuple": [1, 2]} or {"array": [0]}.
"""

import base64
import collections
import datetime
import decimal
import fractions
import io
import json
import math
import operator
import pathlib
import struct
import zipfile
from collections.abc import Callable, Sequence
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from .._support import Source, is_plain_file, name_of, quoted, writing
from ._functions import function_named, name_of_function

VERSION = 2
MAGIC = b"PK\x03\x04"

_DOCUMENT = "w2vlite.json"
_ALIGNMENT = 64  # of the arrays within the file, for the sake of memory maps
_HEADER_BYTES, _ZIP64_BYTES = 30, 20  # of a zip member's header, before its name and after its extra field
_PADDING_FIELD = 0xD935  # the id that Android's zipalign gives to padding

_NATIVE = {str, int, bool, type(None)}
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_MAPPINGS: dict[str, Any] = {"dict": dict, "counter": collections.Counter, "ordered_dict": collections.OrderedDict}
_FACTORIES = {kind.__name__: kind for kind in (int, float, str, list, set, dict, tuple, bool)}

# tag: (type, value to parts, parts to value)
_COMPOSITES: dict[str, tuple[type, Callable[[Any], Sequence[Any]], Callable[..., Any]]] = {
    "float": (float, lambda value: [repr(value)], float),  # NaN and the infinities
    "complex": (complex, lambda value: [value.real, value.imag], complex),
    "bytes": (bytes, lambda value: [base64.b64encode(value).decode()], base64.b64decode),
    "range": (range, lambda value: [value.start, value.stop, value.step], range),
    "deque": (collections.deque, lambda value: [list(value), value.maxlen], collections.deque),
    "decimal": (decimal.Decimal, lambda value: [str(value)], decimal.Decimal),
    "fraction": (fractions.Fraction, lambda value: value.as_integer_ratio(), fractions.Fraction),
    "path": (pathlib.PurePath, lambda value: [str(value)], pathlib.Path),
    "datetime": (datetime.datetime, lambda value: [value.isoformat()], datetime.datetime.fromisoformat),
    "date": (datetime.date, lambda value: [value.isoformat()], datetime.date.fromisoformat),
    "timedelta": (datetime.timedelta, operator.attrgetter("days", "seconds", "microseconds"), datetime.timedelta),
    "dtype": (np.dtype, lambda value: [np.empty(0, value)], lambda empty: empty.dtype),
}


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


def random_state(state: Any) -> np.random.RandomState:
    words, position = (state["state"]["key"], state["state"]["pos"]) if isinstance(state, dict) else state[1:3]
    if not 0 <= position <= len(words) == 624:  # NumPy would read out of bounds
        raise ValueError("the random generator's state is invalid")
    generator = np.random.RandomState(0)
    generator.set_state(state)
    return generator


class ValueEncoder:
    """Turns values into JSON data and collects their arrays. `other` gives the parts of an object, or None."""

    def __init__(self, other: Callable[[Any], Any]) -> None:
        self.arrays: list[np.ndarray] = []
        self._other = other

    def encode(self, value: Any) -> Any:
        """Return JSON data for `value`, or raise TypeError."""
        kind = type(value)
        if kind in _NATIVE or (kind is float and math.isfinite(value)):
            return value
        if kind is list:
            return value.copy() if set(map(type, value)) <= _NATIVE else [self.encode(item) for item in value]
        if isinstance(value, np.ndarray | np.generic):
            return self._encode_array(value)
        tag, parts = self._take_apart(value)
        return {tag: self.encode(list(parts))}

    def _take_apart(self, value: Any) -> tuple[str, Any]:
        kind = type(value)
        if kind in _COLLECTIONS.values():
            return kind.__name__, value
        for tag, mapping in _MAPPINGS.items():
            if kind is mapping:
                return tag, [list(value), list(value.values())]
        if kind is collections.defaultdict and value.default_factory in _FACTORIES.values():
            return "defaultdict", [value.default_factory.__name__, list(value), list(value.values())]
        if kind is np.random.RandomState:
            return "random_state", value.get_state()
        for tag, (base, take_apart, _) in _COMPOSITES.items():
            if isinstance(value, base):
                return tag, take_apart(value)
        if parts := self._other(value):
            return "object", parts
        if name := name_of_function(value):
            return "function", name
        raise TypeError(f"{quoted(value)} is neither plain data nor a function or class that has a global name")

    def _encode_array(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            if value.dtype.kind in "biuSU" or value.dtype.char in "efd":  # as JSON, for there may be a million keys
                return {"scalar": [value.dtype.str, self.encode(value.item())]}
            return {"item": [self.encode(np.asarray(value))]}
        if not value.dtype.hasobject:
            self.arrays.append(value)
            return {"array": [len(self.arrays) - 1]}
        items = value.ravel().tolist()
        shapes = {(item.ndim, item.dtype) if isinstance(item, np.ndarray) else (0, None) for item in items}
        if value.ndim == 1 and len(shapes) == 1 and shapes.pop()[0] == 1:  # such as each word's path in the tree
            return {"ragged": self.encode([np.concatenate(items), np.cumsum([0, *map(len, items)])])}
        return {"objects": self.encode([list(value.shape), items])}


def ragged(flat: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return an array of the arrays ``flat[starts[i]:starts[i + 1]]``."""
    flat, bounds = np.asarray(flat), starts.tolist()
    return np.fromiter(map(flat.__getitem__, map(slice, bounds, bounds[1:])), object, len(bounds) - 1)


_BUILDERS: dict[str, Callable[..., Any]] = {
    **{tag: build for tag, (_, _, build) in _COMPOSITES.items()},
    "scalar": lambda dtype, value: np.dtype(dtype).type(value),
    "item": lambda array: array[()],
    "ragged": ragged,
    "objects": lambda shape, items: np.fromiter(items, object, len(items)).reshape(shape),
    "defaultdict": lambda name, *columns: collections.defaultdict(_FACTORIES[name], zip(*columns, strict=True)),
    "random_state": lambda *state: random_state(state),
    "function": function_named,
}


def decode(data: Any, arrays: Sequence[np.ndarray], build_object: Callable[..., Any]) -> Any:
    """Return the inverse of `ValueEncoder.encode`."""
    if isinstance(data, list):
        return data if set(map(type, data)) <= _NATIVE else [decode(item, arrays, build_object) for item in data]
    if not isinstance(data, dict):
        return data
    ((tag, encoded),) = data.items()
    parts = decode(encoded, arrays, build_object)
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](parts)
    if tag in _MAPPINGS:
        return _MAPPINGS[tag](dict(zip(*parts, strict=True)))
    if tag == "array":
        return arrays[parts[0]]
    return build_object(*parts) if tag == "object" else _BUILDERS[tag](*parts)
