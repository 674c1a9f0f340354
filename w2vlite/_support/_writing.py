"""The one way to write a user's file, and the checks that come before any long work."""

import contextlib
import errno
import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from typing import IO, Any

from ._paths import Source, compression_of, descriptor_of, is_path, is_url, local_path, name_of
from ._reading import borrow, naming_missing_codec, open_file


def check_targets(targets: Iterable[Source | None], inputs: Iterable[Source | None] = ()) -> None:
    """Raise an error if a target cannot be written, or is an input or another target under whatever name."""
    taken = {_identity(source): "is an input" for source in inputs if is_path(source)}
    for target in filter(is_path, targets):
        if (identity := _identity(target)) in taken and identity is not None:
            raise ValueError(f"{name_of(target)} {taken[identity]}; name another file to write")
        taken[identity] = "is named for two outputs"
        _compressing(io.BytesIO(), target).close()  # which imports the codec
        (_check_remote if is_url(target) else _check_local)(target)


def _identity(source: Any) -> Any:
    """Return a value that is equal for all names of one file, or None for a terminal or /dev/null."""
    if is_url(source):
        return source
    if not os.path.exists(path := local_path(source)):
        return os.path.realpath(path)
    status = os.stat(path)
    return None if stat.S_ISCHR(status.st_mode) else (status.st_dev, status.st_ino)


def _check_remote(url: Any) -> None:
    import smart_open

    if name_of(url).lower().startswith(("http:", "https:")):
        raise ValueError(f"{name_of(url)} can only be read; name a local file, and upload that")
    smart_open.parse_uri(name_of(url))  # which imports the scheme's library


def _check_local(target: Any) -> None:
    path = local_path(target)
    if os.path.isdir(path):
        raise IsADirectoryError(errno.EISDIR, "This is a folder; name a file to write", path)
    if is_stream(target):
        return
    with contextlib.suppress(FileNotFoundError):  # any other error, such as too long a name, is the answer
        if not (os.stat(path).st_mode & 0o222 and os.access(path, os.W_OK)):
            raise PermissionError(errno.EACCES, "This file is read-only; name another file to write", path)
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(folder) or path.endswith(("/", os.sep)):
        raise FileNotFoundError(errno.ENOENT, "This is in a folder that does not exist", path)
    if not os.access(folder, os.W_OK):
        raise PermissionError(errno.EACCES, "This is in a read-only folder; name another file to write", path)


def is_stream(target: Source) -> bool:
    """Return whether the target must be written directly: an open file, a URL, a pipe, a device or stdout."""
    if not is_path(target) or is_url(target) or descriptor_of(target) is not None:
        return True
    return os.path.exists(local_path(target)) and not os.path.isfile(local_path(target))


@contextlib.contextmanager
def writing(target: Source, append: bool = False) -> Iterator[IO[bytes]]:
    """Open `target` for writing bytes. If the writing fails, an ordinary file stays as it was."""
    if not is_path(target) or is_url(target):
        with open_file(target, "ab" if append else "wb") if is_url(target) else borrow(target, "write") as file:
            yield file
        return
    path = local_path(target)
    if is_stream(target):
        destination = _streaming(path)
    elif append:
        destination = _appending(path)
    else:
        _check_local(path)
        destination = _replacing(path)
    with (
        destination as descriptor,
        open(path, "wb", opener=lambda *_: os.dup(descriptor)) as file,  # under the target's name, which gzip records
        _compressing(file, path) as packed,
    ):
        yield packed


def _compressing(file: IO[bytes], target: Any) -> IO[bytes]:
    from smart_open.compression import compression_wrapper

    with naming_missing_codec(target):
        return compression_wrapper(file, "wb", suffix) if (suffix := compression_of(target)) else file


@contextlib.contextmanager
def _streaming(path: str) -> Iterator[int]:
    if (descriptor := descriptor_of(path)) is None:
        with open(path, "wb") as file:
            yield file.fileno()
    else:  # to open it again would erase a file that the shell appends to
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        yield descriptor


@contextlib.contextmanager
def _appending(path: str) -> Iterator[int]:
    with open(path, "ab") as file:
        size = file.tell()
        try:
            yield file.fileno()
        except BaseException:
            file.truncate(size)
            raise


@contextlib.contextmanager
def _replacing(path: str) -> Iterator[int]:
    draft = os.path.join(os.path.dirname(os.path.realpath(path)), f".w2vlite-{os.urandom(6).hex()}")
    mode = 0o600 if os.path.exists(path) else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file.fileno()
        put_in_place(draft, path)
    except OSError as error:
        if error.errno is None or error.filename not in (None, draft):
            raise
        raise OSError(error.errno, error.strerror, path) from error
    finally:
        with contextlib.suppress(OSError):
            os.remove(draft)


def put_in_place(draft: str, path: str) -> None:
    """Flush a finished draft to disk and rename it. It takes over the owner and the mode of the file it replaces."""
    path = os.path.realpath(path)  # a link goes on pointing at the file
    with open(draft, "rb+") as file:
        os.fsync(file.fileno())
    if os.path.exists(path):
        earlier = os.stat(path)
        for owner in ((-1, earlier.st_gid), (earlier.st_uid, -1)) if hasattr(os, "chown") else ():
            with contextlib.suppress(OSError):  # few users may give a file away
                os.chown(draft, *owner)
        is_same_group = os.stat(draft).st_gid == earlier.st_gid
        os.chmod(draft, stat.S_IMODE(earlier.st_mode) & ~(0 if is_same_group else stat.S_IRWXG))
    os.replace(draft, path)


def check_checkpoint(path: Any) -> str:
    """Return the path, if it names a file that can be written and read again."""
    if not is_path(path) or is_url(path):
        raise TypeError(f"checkpoint must be the path of a local file, not {path!r:.80}")
    check_targets([path])
    if is_stream(path):
        raise ValueError(f"checkpoint={local_path(path)!r} must be an ordinary file, as it is read again")
    return local_path(path)
