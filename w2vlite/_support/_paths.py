"""What a file's name says: whether it is local, a pipe or compressed."""

import os
import re
import stat
from collections.abc import Iterable
from typing import IO, Any
from urllib.parse import unquote

Source = str | os.PathLike[str] | IO[Any]

_REMOTE = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_FILE_SCHEME = re.compile(r"file://(localhost(?=/))?" + (r"(/(?=\w:))?" if os.name == "nt" else ""), re.IGNORECASE)


def is_path(source: object) -> bool:
    """Tell a file's name from an open file."""
    return isinstance(source, str | bytes | os.PathLike)


def is_url(source: object) -> bool:
    """Tell a remote file's name from anything else. A file:// URL is a local path."""
    return isinstance(source, str | bytes) and bool(_REMOTE.match(os.fsdecode(source)))


def name_of(source: Any) -> str:
    """What to call a file in a message."""
    name = source if is_path(source) else getattr(source, "name", None)
    return os.fsdecode(name) if name and is_path(name) else "the open file"


def local_path(source: Any) -> str:
    """A file's name as the operating system takes it."""
    name = os.fsdecode(source)
    if scheme := _FILE_SCHEME.match(name):
        name = unquote(name[scheme.end() :], errors="surrogateescape")
    return os.path.expanduser(name)


def is_pipe(source: object) -> bool:
    """Whether this is the name of a pipe or a socket, whose content is gone once it has been read."""
    if not is_path(source) or not os.path.exists(path := local_path(source)):
        return False
    return stat.S_IFMT(os.stat(path).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK)


def descriptor_of(source: Any) -> int | None:
    """The number of the open file that a name such as /dev/stdout or /dev/fd/3 stands for."""
    path = local_path(source)
    while os.path.exists(path):  # which is false for links that form a loop
        folder, name = os.path.split(path)
        if name.isdigit() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def compression_of(path: Any) -> str | None:
    """The name's suffix in lower case, if it calls for compression."""
    from smart_open.compression import get_supported_extensions

    suffix = os.path.splitext(os.fsdecode(path))[1].lower()
    return suffix if suffix in get_supported_extensions() else None


def content_suffix(source: Source) -> str:
    """The suffix in lower case, before any that names a compression."""
    stem, suffix = os.path.splitext(name_of(source).lower())
    return os.path.splitext(stem)[1] if compression_of(name_of(source)) else suffix


def is_plain_file(source: Any) -> bool:
    """Whether this names an ordinary, uncompressed file on this machine, in which a reader can seek."""
    return is_path(source) and not compression_of(source) and os.path.isfile(local_path(source))


def unpacked_size(sources: Iterable[Source]) -> int | None:
    """The bytes that reading all of them will give, if that can be told beforehand."""
    files = list(sources)
    return sum(os.path.getsize(local_path(file)) for file in files) if all(map(is_plain_file, files)) else None
