"""The models that commands read and write, in any format."""

import difflib
import os
from typing import Any

import click

from .._support import byte_meter, content_suffix, import_extra, is_plain_file, unpacked_size, writing
from ..embedding import load_facebook_model, load_facebook_vectors, save_facebook_model
from ..formats import SaveLoad, detect_format, save_for_gensim
from ..vectors import KeyedVectors
from ._outputs import check_name

FORMATS = ("w2vlite", "gensim", "fasttext", "word2vec", "word2vec-binary", "glove")

_BY_SUFFIX = {".bin": "word2vec-binary", ".txt": "word2vec", ".vec": "word2vec"}
_SUGGESTED_FROM = 200_000  # of the commonest words, which takes a fraction of a second


def open_saved(path: str, encoding: str, kind: str | None = None, for_vectors: bool = False) -> tuple[Any, str]:
    """Return what the file holds, and its format. `for_vectors` may leave out the rest of a model."""
    if not os.path.isfile(path):
        raise ValueError(f"{path} must be an ordinary file, as it is read twice")
    kind = kind or detect_format(path, encoding)
    if kind in ("w2vlite", "gensim"):
        return SaveLoad.load(path), kind
    with byte_meter("Reading", unpacked_size([path])):
        if kind == "fasttext":
            load = load_facebook_vectors if for_vectors else load_facebook_model
            return load(path, encoding, mmap="r" if is_plain_file(path) else None), kind
        binary, no_header = kind == "word2vec-binary", kind == "glove"
        errors = click.get_current_context().meta.get("unicode_errors", "strict")
        return KeyedVectors.load_word2vec_format(path, None, binary, encoding, errors, no_header=no_header), kind


def vectors_in(saved: Any, path: str) -> KeyedVectors:
    """Return the word vectors of what `open_saved` gave."""
    if not isinstance(wv := getattr(saved, "wv", saved), KeyedVectors):
        raise ValueError(f"{path} holds a {type(saved).__name__}, not word vectors")
    return wv


def open_vectors(path: str, encoding: str) -> KeyedVectors:
    """Return the word vectors in a file of any format."""
    return vectors_in(open_saved(path, encoding, for_vectors=True)[0], path)


def find_key(wv: KeyedVectors, word: str) -> Any:
    """Return the key that is written like `word`, which may be a number. If none is, the error suggests some."""
    if word in wv.key_to_index:
        return word
    if (key := next((key for key in wv.key_to_index if str(key) == word), None)) is not None:
        return key
    if word in wv and wv[word].any():  # from its n-grams
        return word
    spellings = {str(key).casefold(): str(key) for key in reversed(wv.index_to_key[:_SUGGESTED_FROM])}
    near = [repr(spellings[match]) for match in difflib.get_close_matches(word.casefold(), spellings)]
    raise KeyError(f"{word!r} is not in the vocabulary" + (f"; did you mean {' or '.join(near)}?" if near else ""))


def choose_format(path: str, kind: str | None, option: str) -> str:
    """Return the given format, or the one that the name calls for. What writing it needs is checked now."""
    if not kind:
        check_name(path, f"name it .model, .txt or .bin, or choose a format with {option}")
    kind = kind or _BY_SUFFIX.get(content_suffix(path), "w2vlite")
    if kind == "gensim":
        import_extra("gensim", "gensim")
    return kind


def save_as(saved: Any, path: str, kind: str) -> None:
    """Write ONNX or one of FORMATS. The last three of those hold only vectors."""
    if kind == "w2vlite":
        saved.save(path)
    elif kind == "onnx":
        saved.to_onnx(path)
    elif kind == "fasttext":
        save_facebook_model(saved, path)
    elif kind == "gensim":
        with writing(path) as file:  # as one file, which is then whole or absent
            save_for_gensim(saved._as_gensim(), file)
    else:
        vectors_in(saved, "the input").save_word2vec_format(
            path, binary=kind == "word2vec-binary", write_header=kind != "glove"
        )
