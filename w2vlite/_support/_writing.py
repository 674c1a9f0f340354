"""The one way to write a user's file, and the checks that come before any long work."""

import contextlib
import errno
import io
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from typing import IO, Any

from ._drafts import draft_of, folder_of, make_ready
from ._kinds import INTERRUPTED_SAVE, WAITING_SUFFIX
from ._paths import Source, compression_of, descriptor_of, is_path, is_url, local_path, name_of
from ._printable import printable, quoted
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
    smart_open.parse_uri(os.fsdecode(url))  # which imports the scheme's library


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
        _compressing(_Terminal(file) if file.isatty() else file, path) as packed,
    ):
        yield packed


class _Terminal(io.RawIOBase):
    """Escapes control codes, which the terminal would obey."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, data: Any) -> int:
        self._file.write(printable(bytes(data).decode(errors="backslashreplace"), keep="\t\n").encode())
        return len(data)


def _compressing(file: Any, target: Any) -> IO[bytes]:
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
    try:
        with draft_of(path) as draft:
            with open(draft, "rb+") as file:
                yield file.fileno()
            make_ready(draft, path)
            os.replace(draft, os.path.realpath(path))  # a link goes on pointing at the file
    except OSError as error:
        if error.errno is None or not os.path.basename(str(error.filename or ".w2vlite-")).startswith(".w2vlite-"):
            raise
        raise OSError(error.errno, error.strerror, path) from error


@contextlib.contextmanager
def writing_together(target: Source) -> Iterator[str]:
    """Yield a path at which to write a file and, beside it, others that go with it. They then replace the earlier ones.

    Several files cannot be renamed at once. So the new ones wait in a folder beside the target, and while they are
    being moved, the target holds a note that says how to finish the job. Old and new files are never read together.
    """
    _check_local(path := local_path(target))
    _move_in(path)  # what a killed save has left may be the only copy
    with draft_of(path + WAITING_SUFFIX) as draft:
        os.mkdir(folder := folder_of(draft), 0o700)
        yield os.path.join(folder, os.path.basename(path))
        targets = {name: os.path.join(os.path.dirname(path), name) for name in os.listdir(folder)}
        check_targets(targets.values())
        for name, its_target in targets.items():
            make_ready(os.path.join(folder, name), its_target)
        try:
            os.rename(folder, path + WAITING_SUFFIX)
            _move_in(path)
        except KeyboardInterrupt:
            _move_in(path)
            raise


def _move_in(path: str) -> None:
    """Move any files that wait beside this one into place, and the file itself last."""
    if not os.path.isdir(waiting := path + WAITING_SUFFIX):
        return
    folder, main = os.path.split(path)
    names = sorted(os.listdir(waiting), key=main.__eq__)
    if len(names) > 1:
        with _replacing(path) as descriptor:
            os.write(descriptor, INTERRUPTED_SAVE.signature + f"{INTERRUPTED_SAVE.advice}.\n".encode())
    for name in names:
        new, target = os.path.join(waiting, name), os.path.join(folder, name)
        if os.path.islink(target):  # which may lead to another disk
            with open(new, "rb") as source, _replacing(target) as descriptor, open(os.dup(descriptor), "wb") as copy:
                shutil.copyfileobj(source, copy)
            os.remove(new)
        else:
            os.replace(new, target)
    os.rmdir(waiting)


def check_checkpoint(path: Any) -> str:
    """Return the path, if it names a file that can be written and read again."""
    if not is_path(path) or is_url(path):
        raise TypeError(f"checkpoint must be the path of a local file, not {quoted(path)}")
    check_targets([path])
    if is_stream(path):
        raise ValueError(f"checkpoint={local_path(path)!r} must be an ordinary file, as it is read again")
    return local_path(path)
