"""The one way to write a user's file, and the checks that come before any long work."""

import contextlib
import errno
import io
import itertools
import os
import shutil
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, Any

from ._messages import printable, quoted
from ._paths import Source, compression_of, descriptor_of, is_path, is_url, local_path, name_of
from ._reading import INTERRUPTED_SAVE, WAITING_SUFFIX, borrow, naming_missing_codec, open_file

if sys.platform != "win32":
    import fcntl

_IN_USE = "Windows cannot replace a file that is open or memory-mapped; close it, or name another file"
_FOLDER_SUFFIX = ".files"  # of the folder that belongs to a draft, for a save of several files
_USUAL_DRAFTS = 8  # A save looks for abandoned drafts under this many names, so that it need not list a large folder.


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
    with contextlib.suppress(FileNotFoundError):  # any other error, such as too long a name, goes to the user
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
        with _draft_of(path) as draft:
            with open(draft, "rb+") as file:
                yield file.fileno()
            _make_ready(draft, path)
            os.replace(draft, os.path.realpath(path))  # a link goes on pointing at the file
    except OSError as error:
        if error.errno is None or not os.path.basename(str(error.filename or ".w2vlite-")).startswith(".w2vlite-"):
            raise
        is_in_use = getattr(error, "winerror", None) in (5, 32) and error.filename2 is not None
        raise OSError(error.errno, _IN_USE if is_in_use else error.strerror, path) from error


@contextlib.contextmanager
def writing_together(target: Source) -> Iterator[str]:
    """Yield a path at which to write a file and, beside it, others that go with it. They then replace the earlier ones.

    Several files cannot be renamed at once. So the new ones wait in a folder beside the target, and while they are
    being moved, the target holds a note that says how to finish the job. Old and new files are never read together.
    """
    _check_local(path := local_path(target))
    _move_in(path)  # what a killed save has left may be the only copy
    with _draft_of(path + WAITING_SUFFIX) as draft:
        os.mkdir(folder := draft + _FOLDER_SUFFIX, 0o700)
        yield os.path.join(folder, os.path.basename(path))
        targets = {name: os.path.join(os.path.dirname(path), name) for name in os.listdir(folder)}
        check_targets(targets.values())
        for name, its_target in targets.items():
            _make_ready(os.path.join(folder, name), its_target)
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


@contextlib.contextmanager
def _draft_of(path: str) -> Iterator[str]:
    """Yield the name of a draft: a hidden file that replaces `path` once it is whole, and is removed otherwise."""
    folder, name = os.path.split(os.path.realpath(path))
    stem = os.path.join(folder, f".w2vlite-{zlib.crc32(os.fsencode(name)):08x}-")
    for number in range(_USUAL_DRAFTS):  # Claiming a draft that a killed save has left removes it.
        with contextlib.suppress(OSError), _claiming(f"{stem}{number}", os.O_WRONLY | getattr(os, "O_NONBLOCK", 0)):
            pass
    mode = 0o600 if os.path.exists(path) else 0o666
    with contextlib.ExitStack() as stack:
        for number in itertools.count():
            with contextlib.suppress(FileExistsError, BlockingIOError):
                stack.enter_context(_claiming(draft := f"{stem}{number}", os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode))
                break
        yield draft


@contextlib.contextmanager
def _claiming(draft: str, flags: int, mode: int = 0o600) -> Iterator[None]:
    """Hold a draft's lock, which tells other saves that it is in use, and then remove what is left of the draft."""
    with open(draft, "wb", opener=lambda name, _: os.open(name, flags, mode)) as file:
        identity = os.fstat(file.fileno())
        if sys.platform == "win32":  # Windows cannot move an open file, and itself protects one that is being written.
            file.close()
        else:
            _lock(file.fileno(), is_needed=not flags & os.O_CREAT)
        if not _is_named(draft, identity):
            raise BlockingIOError(f"another save has taken {draft}")
        try:
            yield
        finally:
            if _is_named(draft, identity):  # or else it has been moved, and the name may be another save's by now
                with contextlib.suppress(OSError):
                    os.remove(draft)
                    shutil.rmtree(draft + _FOLDER_SUFFIX)


def _lock(descriptor: int, is_needed: bool) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if is_needed or isinstance(error, BlockingIOError):  # a file system without locks can still be saved to
            raise


def _is_named(name: str, identity: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.lstat(name), identity)
    except OSError:
        return False


def _make_ready(draft: str, path: str) -> None:
    """Flush a finished draft to disk, and give it the owner and the mode of the file that it will replace."""
    with open(draft, "rb+") as file:
        os.fsync(file.fileno())
    if os.path.exists(path):
        earlier = os.stat(path)
        for owner in ((-1, earlier.st_gid), (earlier.st_uid, -1)) if hasattr(os, "chown") else ():
            with contextlib.suppress(OSError):  # few users may give a file away
                os.chown(draft, *owner)
        is_same_group = os.stat(draft).st_gid == earlier.st_gid
        os.chmod(draft, stat.S_IMODE(earlier.st_mode) & ~(0 if is_same_group else stat.S_IRWXG))
