"""Recognises a file's type from its first bytes, so that an error can name it."""

import re
from collections.abc import Collection
from typing import NamedTuple

from ._errors import error_of


class Kind(NamedTuple):
    """A kind of file, how it starts, and what to tell someone who gave it in place of another."""

    signature: bytes
    description: str
    advice: str


_ZIP, _LOAD = rb"PK\x03\x04", "open it with Word2Vec.load, KeyedVectors.load or `w2vlite info`"
_AS_TEXT, _UNPACK = "save it as plain text", "unpack it first"
_AS_LISTS = "read it with pandas and pass one column, or save it as CSV"

MODEL = Kind(_ZIP + rb".{26}w2vlite\.json", "a saved model", _LOAD)
PICKLE = Kind(rb"\x80([\x02\x03]c|[\x04\x05]\x95)", "a saved model or another pickle", _LOAD)
FASTTEXT = Kind(rb"\xba\x16\x4f\x2f", "a fastText model", "open it with load_facebook_vectors or `w2vlite info`")
WORKBOOK = Kind(
    _ZIP + rb"(.*" + _ZIP + rb")?.{26}xl/",
    "an Excel workbook",
    "save its sheet as CSV or, to train on it, set text_column=",
)
WAITING_SUFFIX = ".w2vlite-saving"
INTERRUPTED_SAVE = Kind(
    b"w2vlite was stopped while it was saving this file; ",
    "what an interrupted save has left",
    f"to finish it, move the files from the folder whose name adds {WAITING_SUFFIX} up into this file's folder",
)

# Where a signature is printable, it is long enough that no real text starts with it.
_KINDS = (
    MODEL,
    PICKLE,
    WORKBOOK,
    INTERRUPTED_SAVE,
    Kind(_ZIP + rb"(.*" + _ZIP + rb")?.{26}word/", "a Word document", _AS_TEXT),
    Kind(_ZIP + rb".{26}(mimetype|Index/)", "an OpenDocument or iWork file", "save it as CSV or as plain text"),
    Kind(rb"\xd0\xcf\x11\xe0", "an old or encrypted Office file", "save it as .xlsx, CSV or plain text"),
    Kind(_ZIP, "a zip archive", _UNPACK),
    Kind(rb".{257}ustar[\x00 ][0 ][0\x00]", "a tar archive", _UNPACK),
    Kind(rb"7z\xbc\xaf|Rar!\x1a", "a 7z or RAR archive", _UNPACK),
    Kind(rb"\x1f\x8b\x08", "compressed with gzip", "add .gz to its name, or unpack it"),
    Kind(rb"BZh\d1AY&SY", "compressed with bzip2", "add .bz2 to its name, or unpack it"),
    Kind(rb"\xfd7zXZ", "compressed with xz", "add .xz to its name, or unpack it"),
    Kind(rb"\x28\xb5\x2f\xfd", "compressed with Zstandard", "add .zst to its name, or unpack it"),
    FASTTEXT,
    Kind(rb"\x93NUMPY", "a NumPy array", "if it is a side file of gensim's, open the model beside it"),
    Kind(rb"PAR1\x15|ARROW1\x00", "a Parquet or Arrow table", _AS_LISTS),
    Kind(rb"SQLite format 3\x00", "an SQLite database", _AS_LISTS),
    Kind(rb"%PDF-\d\.\d|\{\\rtf1", "a PDF or RTF document", _AS_TEXT),
    Kind(rb"\x89PNG\r\n|\xff\xd8\xff", "a picture", "leave it out"),
    Kind(rb"\x00\x00\x00\x01Bud1|\x00\x05\x16\x07", "a hidden file of macOS", "leave it out"),
    Kind(rb"version https://git-lfs\.github\.com/spec/", "a Git LFS pointer", "fetch the file with `git lfs pull`"),
)
SIGNATURE_BYTES = 1 << 16  # within which a workbook names its first own member


def kind_of(start: bytes) -> Kind | None:
    """Return the kind of file that starts with these bytes, or None for text and anything unknown."""
    return next((kind for kind in _KINDS if re.match(kind.signature, start[:SIGNATURE_BYTES], re.DOTALL)), None)


def check_kind(
    start: bytes, name: str, wanted: str, allowed: Collection[Kind] = (), also: type[Exception] = UnicodeDecodeError
) -> None:
    """Raise a ValueError if the file is plainly something other than what is `wanted`, such as "text".

    The error is `also` of the type that gensim raises.
    """
    if (kind := kind_of(start)) and kind not in allowed:
        raise error_of(f"{name} is {kind.description}, not {wanted}; {kind.advice}", ValueError, also) from None
