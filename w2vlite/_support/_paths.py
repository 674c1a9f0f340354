"""Tells from a file's name whether it is local, a pipe or compressed."""

import os
import re
import stat
from collections.abc import Iterable
from typing import IO, Any
from urllib.parse import unquote

Source = str | os.PathLike[str] | IO[Any]

_REMOTE = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_QUERY = re.compile(r"^((?:https?|webhdfs)://[^?#]*).*", re.IGNORECASE | re.DOTALL)  # elsewhere, "?" is part of a name
# The password in an S3 URL may hold a slash.
_CREDENTIALS = re.compile(r"^([a-z][a-z0-9+.-]+://)(?:[^/]*|[^/:]*:[^@]*)@", re.IGNORECASE)
_FILE_SCHEME = re.compile(r"file://(localhost(?=/))?" + (r"(/(?=\w:))?" if os.name == "nt" else ""), re.IGNORECASE)


def is_path(source: object) -> bool:
    return isinstance(source, str | bytes | os.PathLike)


def is_url(source: object) -> bool:
    """Return whether the source names a remote file. A file:// URL counts as a local path."""
    return isinstance(source, str | bytes) and bool(_REMOTE.match(os.fsdecode(source)))


def name_of(source: Any) -> str:
    """Return the name by which messages refer to this file. A URL's password and query are secret, and left out."""
    name = source if is_path(source) else getattr(source, "name", None)
    if not (name and is_path(name)):
        return "the open file"
    return _CREDENTIALS.sub(r"\1", _QUERY.sub(r"\1", os.fsdecode(name)))


def base_name(source: Any) -> str:
    """Return the file's name without its folder, which is all that a saved file may tell of where it has been."""
    return os.path.basename(name_of(source))


def local_path(source: Any) -> str:
    """Return a file's name as the operating system takes it."""
    name = os.fsdecode(source)
    if scheme := _FILE_SCHEME.match(name):
        name = unquote(name[scheme.end() :], errors="surrogateescape")
    return os.path.expanduser(name)


def is_pipe(source: object) -> bool:
    """Return whether this is the name of a pipe or a socket, whose content is gone once it has been read."""
    if not is_path(source) or not os.path.exists(path := local_path(source)):
        return False
    return stat.S_IFMT(os.stat(path).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK)


def descriptor_of(source: Any) -> int | None:
    """Return the number of the open file that a name such as /dev/stdout or /dev/fd/3 stands for."""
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
    """Return the name's suffix in lower case, if it calls for compression."""
    from smart_open.compression import get_supported_extensions

    suffix = os.path.splitext(name_of(path))[1].lower()
    return suffix if suffix in get_supported_extensions() else None


def content_suffix(source: Source) -> str:
    """Return the suffix in lower case, before any that names a compression."""
    stem, suffix = os.path.splitext(name_of(source).lower())
    return os.path.splitext(stem)[1] if compression_of(source) else suffix


def is_plain_file(source: Any) -> bool:
    """Return whether this names an ordinary, uncompressed file on this machine, in which a reader can seek."""
    return is_path(source) and not compression_of(source) and os.path.isfile(local_path(source))


def unpacked_size(sources: Iterable[Source]) -> int | None:
    """Return the total size of the files' contents, or None if it is unknown until they have been read."""
    files = list(sources)
    return sum(os.path.getsize(local_path(file)) for file in files) if all(map(is_plain_file, files)) else None
