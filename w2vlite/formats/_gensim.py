"""gensim's saved files and live objects, as the states of our classes; and the way back."""

import copy
import importlib
import os
import zipfile
import zlib
from collections.abc import Callable
from typing import IO, Any

import numpy as np

from .._support import Source, compression_of, import_extra, is_path, is_plain_file, local_path, name_of, open_seekable
from ._container import check_mappable, read_array_header
from ._functions import MissingFunction
from ._gensim_layouts import LAYOUTS, State, kind_of
from ._unpickler import Instance, RefusedPickle, unpickle_inertly

Builder = Callable[[str, list[str] | None, State], Any]  # (saved name, subclass, state) to an object

GENSIM_MODULES = {
    "Word2Vec": "gensim.models.word2vec",
    "KeyedVectors": "gensim.models.keyedvectors",
    "FastText": "gensim.models.fasttext",
    "FastTextKeyedVectors": "gensim.models.fasttext",
    "Doc2Vec": "gensim.models.doc2vec",
    "Phrases": "gensim.models.phrases",
    "FrozenPhrases": "gensim.models.phrases",
    "SaveLoad": "gensim.utils",
}
_OLD_MODULES = ("gensim.models.deprecated.keyedvectors", "gensim.models.deprecated.word2vec")
# They stay on an object that has been saved or loaded.
_LISTS_OF_SIDE_FILES = ("__recursive_saveloads", "__numpys", "__scipys", "__ignoreds")


class _NotIncluded(RefusedPickle, AttributeError):
    """The error for a file with a class that we lack. It is an AttributeError, as gensim raises for the wrong class."""


def is_pickle(start: bytes) -> bool:
    """Return whether a file begins as pickles of protocols 2 to 5 do."""
    return len(start) > 1 and start[0] == 0x80 and 2 <= start[1] <= 5


def read_gensim_file(file: IO[bytes], source: Source, mmap: str | None, build: Builder) -> Any:
    """Return the object in a file that gensim saved, with its side files."""
    name = name_of(source)
    root = unpickle_inertly(file, name)
    if not isinstance(root, Instance):
        raise _NotIncluded(f"{name} holds a pickled {type(root).__name__}, not a model")
    try:
        _check_included(root, name)
        _attach_side_files(root, source if is_path(source) else name, mmap, bool(compression_of(name)))
        if is_plain_file(source) and not os.path.samestat(os.fstat(file.fileno()), os.stat(local_path(source))):
            raise OSError(f"{name} was saved anew while it was being read; load it again")
        return _convert(root, name, build)
    except RefusedPickle:
        raise
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise RefusedPickle(f"{name} or one of its side files is damaged: {error!r}") from error


def _check_included(saved: Instance, name: str) -> None:
    if not isinstance(saved.state, dict) or not (kind_of(saved.state) or "__numpys" in saved.state):
        raise _NotIncluded(
            f"{name} asks for {saved}, which is not allowed, as it is no part of a model; "
            "w2vlite unpickles no other classes, so open it with gensim itself"
        )
    if saved.module.startswith("gensim.") and saved.module not in (*GENSIM_MODULES.values(), *_OLD_MODULES):
        raise _NotIncluded(f"{name} holds a {saved}, which w2vlite does not include; open it with gensim")


def _attach_side_files(saved: Instance, stem: Any, mmap: str | None, compressed: bool) -> None:
    state = saved.state
    children, arrays, ignored = (state.pop(f"__{kind}s", []) for kind in ("recursive_saveload", "numpy", "ignored"))
    if state.pop("__scipys", None) or not all(map(str.isidentifier, [*children, *arrays])):
        raise ValueError("it names a side file that a model cannot have")
    state.update(dict.fromkeys(ignored))
    for attr in children:
        _attach_side_files(state[attr], f"{os.fsdecode(stem)}.{attr}", mmap, compressed)
    for attr in arrays:
        state[attr] = _read_side_file(f"{os.fsdecode(stem)}.{attr}.{'npz' if compressed else 'npy'}", mmap)


def _read_side_file(path: str, mmap: Any) -> np.ndarray:
    if mmap and path.endswith(".npz"):
        raise OSError(f"cannot memory-map {path}, which is compressed")
    try:
        with open_seekable(path) as file:
            check_mappable(path, mmap)
            if path.endswith(".npz"):
                with zipfile.ZipFile(file) as archive, archive.open("val.npy") as member:
                    return _read_array(member, archive.getinfo("val.npy").file_size, path, None)
            return _read_array(file, file.seek(0, os.SEEK_END), path, mmap)
    except FileNotFoundError as error:
        raise FileNotFoundError(
            error.errno, "A side file, which must stay beside its model, is missing", path
        ) from None
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise ValueError(f"{path}: {error}") from error


def _read_array(file: IO[bytes], size: int, path: str, mmap: Any) -> np.ndarray:
    file.seek(0)
    read_array_header(file, size, path)
    file.seek(0)
    return np.load(local_path(path), mmap) if mmap else np.lib.format.read_array(file, allow_pickle=False)


def _convert(saved: Instance, name: str, build: Builder, is_live: bool = False) -> Any:
    kind = kind_of(saved.state) or "SaveLoad"
    for attr, value in saved.state.items():
        if isinstance(value, Instance) and attr not in ("vocabulary", "trainables", "callbacks"):  # which are unpacked
            _check_included(value, name)
    state = LAYOUTS[kind](saved.state)
    for attr, value in state.items():
        if isinstance(value, Instance):
            state[attr] = _convert(value, name, build, is_live)
        elif not is_live and (stranger := _find_instance(value, set())):
            raise RefusedPickle(f"the attribute {attr!r} in {name} asks for {stranger}, which is not allowed")
    is_subclass = not saved.module.startswith(("gensim.", "w2vlite."))
    return build(kind, [saved.module, saved.name] if is_subclass else None, state)


def _find_instance(value: Any, seen: set[int]) -> Instance | None:
    if isinstance(value, Instance):
        return value
    if id(value) in seen:
        return None
    if isinstance(value, dict):
        parts = [*value, *value.values()]
    elif isinstance(value, list | tuple | set | frozenset) or (isinstance(value, np.ndarray) and value.dtype == object):
        parts = list(value.flat if isinstance(value, np.ndarray) else value)
    else:
        return None
    seen.add(id(value))
    if set(map(type, parts)) <= {str, int, float}:
        return None
    return next(filter(None, (_find_instance(part, seen) for part in parts)), None)


def read_gensim_object(source: Any, build: Builder) -> Any:
    """Return a copy of one of gensim's objects."""

    def describe(live: Any) -> Instance:
        own = live._gensim_state() if hasattr(live, "_gensim_state") else vars(live)  # a part may be ours already
        stores = ("wv", "dv") if kind_of(vars(live)) == "Doc2Vec" else ("wv",)
        state = {
            attr: describe(value) if attr in stores else copy.deepcopy(value)
            for attr, value in own.items()
            if attr not in _LISTS_OF_SIDE_FILES
        }
        return Instance(type(live).__module__, type(live).__qualname__, state)

    if not kind_of(getattr(source, "__dict__", {})):
        raise TypeError(f"expected gensim's model of vectors, KeyedVectors or phrases, not a {type(source).__name__}")
    return _convert(describe(source), "the object", build, is_live=True)


def gensim_class(saved_name: str) -> Any:
    """Return gensim's own class of that name, even when it is patched."""
    import_extra("gensim", "gensim")
    return vars(importlib.import_module(GENSIM_MODULES[saved_name]))[saved_name]


def make_gensim_object(saved_name: str, state: State) -> Any:
    """Return an object of gensim's with these attributes."""
    made = object.__new__(gensim_class(saved_name))
    for attr, value in state.items():
        if isinstance(named := value, MissingFunction) and not (value := named.find()):
            raise LookupError(f"gensim needs the function {named.module}.{named.name} itself, so import that first")
        vars(made)[attr] = value
    if saved_name in ("Word2Vec", "FastText", "Doc2Vec"):
        made.load = importlib.import_module("gensim.utils").call_on_class_only
    if saved_name == "FastText":
        made.load_fasttext_format, made.callbacks = made.load, ()
    return made


def save_for_gensim(theirs: Any, *args: Any, **kwargs: Any) -> None:
    """Call `save` on an object from `make_gensim_object`, but keep gensim from recording the whole path in the file."""
    theirs.add_lifecycle_event = lambda *_, **__: vars(theirs).pop("add_lifecycle_event")
    theirs.save(*args, **kwargs)
