"""Drafts: hidden files that take their target's place once they are whole."""

import contextlib
import itertools
import os
import shutil
import stat
import sys
import zlib
from collections.abc import Iterator

if sys.platform != "win32":
    import fcntl

_USUAL_DRAFTS = 8  # of one file at a time. Their names are known, so that no save has to list a large folder.


@contextlib.contextmanager
def draft_of(path: str) -> Iterator[str]:
    """Yield the name of a new, empty draft, and remove it unless it was moved. Drafts of killed saves go first.

    A save of several files may keep them in the folder `folder_of(draft)`, which is removed with the draft.
    """
    folder, name = os.path.split(os.path.realpath(path))
    stem = os.path.join(folder, f".w2vlite-{zlib.crc32(os.fsencode(name)):08x}-")
    for number in range(_USUAL_DRAFTS):
        with contextlib.suppress(OSError), _claiming(f"{stem}{number}", os.O_WRONLY | getattr(os, "O_NONBLOCK", 0)):
            pass
    mode = 0o600 if os.path.exists(path) else 0o666
    with contextlib.ExitStack() as stack:
        for number in itertools.count():
            with contextlib.suppress(FileExistsError, BlockingIOError):
                stack.enter_context(_claiming(draft := f"{stem}{number}", os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode))
                break
        yield draft


def folder_of(draft: str) -> str:
    """Return the name of the folder that belongs to a draft."""
    return f"{draft}.files"


@contextlib.contextmanager
def _claiming(draft: str, flags: int, mode: int = 0o600) -> Iterator[None]:
    """Hold a draft's lock, which tells other saves that it is in use, and then remove what is left of the draft."""
    with open(draft, "wb", opener=lambda name, _: os.open(name, flags, mode)) as file:
        identity = os.fstat(file.fileno())
        if sys.platform == "win32":  # which moves no open file, and protects a draft while it is being written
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
                    shutil.rmtree(folder_of(draft))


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


def make_ready(draft: str, path: str) -> None:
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
