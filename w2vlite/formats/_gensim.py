"""gensim's saved files and live objects, as the states of our classes; and the way back.

Each version of gensim keeps other attributes. `_LAYOUTS` brings them all to those of 4.4, with our settings added.
"""

import copy
import importlib
import logging
import os
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable
from typing import IO, Any

import numpy as np

from .._support import (
    Source,
    compression_of,
    error_of,
    import_extra,
    is_path,
    is_plain_file,
    local_path,
    name_of,
    open_seekable,
)
from ._container import check_mappable, read_array_header
from ._functions import MissingFunction, name_of_function
from ._unpickler import Instance, RefusedPickle, unpickle_inertly

logger = logging.getLogger(__name__)

State = dict[str, Any]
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
# gensim leaves these on an object that it has saved or loaded.
_LISTS_OF_SIDE_FILES = ("__recursive_saveloads", "__numpys", "__scipys", "__ignoreds")
_SCORERS = {("gensim.models.phrases", "original_scorer"): "default", ("gensim.models.phrases", "npmi_scorer"): "npmi"}

_MODEL_DEFAULTS: State = {
    **dict.fromkeys(["comment", "corpus_total_words", "cum_table", "max_final_vocab", "max_vocab_size", "raw_vocab"]),
    **{"ns_exponent": 0.75, "shrink_windows": True, "sorted_vocab": 1, "null_word": 0, "batch_words": 10000},
    **{"compute_loss": False, "running_training_loss": 0.0, "train_count": 0, "total_train_time": 0.0},
    **{"corpus_count": 0, "hashfxn": hash, "kernel": "auto", "cache": True, "cbow_corrected": False},
}


def _not_included(message: str) -> Exception:
    return error_of(message, RefusedPickle, AttributeError)  # gensim raises AttributeError for the wrong class


def is_pickle(start: bytes) -> bool:
    """Return whether a file begins as pickles of protocols 2 to 5 do."""
    return len(start) > 1 and start[0] == 0x80 and 2 <= start[1] <= 5


def read_gensim_file(file: IO[bytes], source: Source, mmap: str | None, build: Builder) -> Any:
    """Return the object in a file that gensim saved, with its side files."""
    name = name_of(source)
    root = unpickle_inertly(file, name)
    if not isinstance(root, Instance):
        raise _not_included(f"{name} holds a pickled {type(root).__name__}, not a model")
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
    if not isinstance(saved.state, dict) or not (_class_for(saved.state) or "__numpys" in saved.state):
        raise _not_included(
            f"{name} asks for {saved}, which is not allowed, as it is no part of a model; "
            "w2vlite unpickles no other classes, so open it with gensim itself"
        )
    if saved.module.startswith("gensim.") and saved.module not in (*GENSIM_MODULES.values(), *_OLD_MODULES):
        raise _not_included(f"{name} holds a {saved}, which w2vlite does not include; open it with gensim")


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
        message = "A side file, which must stay beside its model, is missing"
        raise FileNotFoundError(error.errno, message, path) from None
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise ValueError(f"{path}: {error}") from error


def _read_array(file: IO[bytes], size: int, path: str, mmap: Any) -> np.ndarray:
    file.seek(0)
    read_array_header(file, size, path)
    file.seek(0)
    return np.load(local_path(path), mmap) if mmap else np.lib.format.read_array(file, allow_pickle=False)


def _convert(saved: Instance, name: str, build: Builder, is_live: bool = False) -> Any:
    kind = _class_for(saved.state) or "SaveLoad"
    for attr, value in saved.state.items():
        if isinstance(value, Instance) and attr not in ("vocabulary", "trainables", "callbacks"):  # see `_model`
            _check_included(value, name)
    state = _LAYOUTS[kind](saved.state)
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
    def describe(live: Any) -> Instance:
        own = live._gensim_state() if hasattr(live, "_gensim_state") else vars(live)  # a part may be ours already
        stores = ("wv", "dv") if _class_for(vars(live)) == "Doc2Vec" else ("wv",)
        state = {
            attr: describe(value) if attr in stores else copy.deepcopy(value)
            for attr, value in own.items()
            if attr not in _LISTS_OF_SIDE_FILES
        }
        return Instance(type(live).__module__, type(live).__qualname__, state)

    if not _class_for(getattr(source, "__dict__", {})):
        raise TypeError(f"expected gensim's model of vectors, KeyedVectors or phrases, not a {type(source).__name__}")
    return _convert(describe(source), "the object", build, is_live=True)


def gensim_class(saved_name: str) -> Any:
    """Return gensim's own class of that name, even when it is patched."""
    import_extra("gensim", "gensim")
    return vars(importlib.import_module(GENSIM_MODULES[saved_name]))[saved_name]


def make_gensim_object(saved_name: str, state: State) -> Any:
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


def _class_for(state: State) -> str | None:
    """Return which of our classes has these attributes. The class's name would not tell for a subclass."""
    for kind, signs in {
        "Doc2Vec": {"sg", "hs", "negative", "window", "dbow_words"},
        "FastText": {"sg", "hs", "negative", "window", "word_ngrams"},
        "FastTextKeyedVectors": {"min_n", "max_n"},
        "Word2Vec": {"sg", "hs", "negative", "window"},
        "FrozenPhrases": {"phrasegrams", "threshold"},
        "Phrases": {"vocab", "threshold"},
    }.items():
        if signs <= state.keys():
            return kind
    return "KeyedVectors" if state.keys() & {"index_to_key", "index2word", "index2entity", "offset2doctag"} else None


def _without(state: State, *names: str) -> State:
    return {name: value for name, value in state.items() if name not in names}


def _columns(entries: list[State]) -> dict[str, np.ndarray]:
    """Return the words' attributes as arrays. Before 4.0, gensim kept an object for each word."""
    columns = {}
    for attr in dict.fromkeys(attr for entry in entries for attr in entry if attr != "index"):
        values = [entry.get(attr, 0) for entry in entries]
        if attr == "sample_int":  # 2**32 stood for a word that is always kept
            columns[attr] = np.minimum(values, 2**32 - 1).astype(np.uint32)
        elif attr == "count":  # None for a word that the vocabulary file lacked
            columns[attr] = np.array([value or 0 for value in values])
        elif all(isinstance(value, int | float | np.number) for value in values):
            columns[attr] = np.array(values)
        else:
            columns[attr] = np.fromiter(values, object, len(values))
    return columns


def _old_tag_vectors(state: State) -> State:
    """Convert `docvecs` from its layout before gensim 4.0. Its integer tags come first, as they do now."""
    vectors = np.asanyarray(next((state[name] for name in ("vectors_docs", "doctag_syn0") if name in state), []))
    names = list(state["offset2doctag"]) if len(vectors) else []
    numbered, counts = len(vectors) - len(names), np.reshape([state["doctags"][name] for name in names], (-1, 3))
    if numbered < 0:
        raise ValueError("it has more tags than vectors")
    columns = {"word_count": np.pad(counts[:, 1], (numbered, 0)), "doc_count": np.pad(counts[:, 2], (numbered, 0))}
    state = _without(state, "vectors_docs", "doctag_syn0", "doctag_syn0norm", "doctag_syn0_lockf")
    return _without(state, "offset2doctag", "doctags", "max_rawint", "count") | {
        "vectors": vectors,
        "index_to_key": [*range(numbered), *names],
        "key_to_index": {name: row for row, name in enumerate(names, numbered)},
        "expandos": columns if names else {},
    }


def _vectors(state: State) -> State:
    state = _old_tag_vectors(state) if "offset2doctag" in state else state
    norms = "syn0norm", "vectors_norm", "vectors_docs_norm", "norms"
    current = _without(state, "vocab", "index2word", "index2entity", "syn0", *norms)
    if "index_to_key" not in state:
        keys = current["index_to_key"] = list(state["index2word" if "index2word" in state else "index2entity"])
        current["expandos"] = _columns([state["vocab"][key].state if key in state["vocab"] else {} for key in keys])
    current["expandos"] = _without(current["expandos"], "index")
    vectors = np.asanyarray(state["vectors" if "vectors" in state else "syn0"])
    current["vectors"] = vectors if vectors.ndim == 2 else np.zeros((0, state.get("vector_size") or 0), np.float32)
    current["vector_size"] = current["vectors"].shape[1]

    keys, rows = current["index_to_key"], current.get("key_to_index")
    if rows is not None and len(rows) == len(keys):
        current["next_index"] = len(keys)
    return {"mapfile_path": None, **current}


def _subword_vectors(state: State) -> State:
    if not state.get("compatible_hash"):
        message = "the model's n-grams were hashed as by gensim 3.6 or earlier, which is not included"
        raise error_of(message, RefusedPickle, TypeError)  # gensim raises TypeError
    derived = "buckets_word", "compatible_hash", "num_ngram_vectors", "vectors_vocab_norm", "vectors_ngrams_norm"
    current = _vectors(_without(state, *derived, "hash2index") | {"vectors": state["vectors_vocab"]})
    if places := state.get("hash2index"):  # gensim 3.7 has rows only for the buckets that its words use
        current["vectors_ngrams"] = np.zeros((state["bucket"], state["vector_size"]), np.float32)
        current["vectors_ngrams"][list(places)] = state["vectors_ngrams"][list(places.values())]
        current.pop("vectors_ngrams_lockf", None)
    elif (ngrams := current.get("vectors_ngrams")) is not None:
        current["vectors_ngrams"] = np.require(ngrams, np.float32, "C")
    for theirs, ours in (("vectors_vocab_lockf", "vectors_lockf"), ("vectors_ngrams_lockf", "vectors_ngrams_lockf")):
        locks = current.pop(theirs, None)  # 3.8 has a matrix of them, but reads only its first column
        locks = np.ones(1) if locks is None else locks[:, 0] if np.ndim(locks) == 2 else locks
        current[ours] = np.ones(1, np.float32) if np.all(locks == 1) else np.array(locks, np.float32)
    return current | {"vectors": None, "vectors_vocab": current["vectors"]}


def _subword_model(state: State) -> State:
    current = _without(_model(state), "load_fasttext_format", "compatible_hash", "num_ngram_vectors")
    for name in ("min_n", "max_n", "bucket", "vectors_vocab_lockf", "vectors_ngrams_lockf"):
        if name in current:
            current["wv"].state.setdefault(name, current.pop(name))
    return current


def _document_model(state: State) -> State:
    current = _model(state)
    if "docvecs" in current:
        dv = current["dv"] = current.pop("docvecs")
        locks = current.pop("vectors_docs_lockf", dv.state.get("doctag_syn0_lockf", np.ones(1, np.float32)))
        dv.state.update(vectors_lockf=locks, vector_size=current["vector_size"])
    return current


def _model(state: State) -> State:
    for part in ("vocabulary", "trainables"):  # from 3.3 to 3.8
        if part in state:
            state = _without(state, part) | _without(state[part].state, "lifecycle_events")
    if "wv" not in state:  # before 0.13.4
        names = ("vocab", "index2word", "syn0", "syn0norm")
        wv = Instance("gensim.models.keyedvectors", "KeyedVectors", {name: state.get(name) for name in names})
        state = _without(state, *names) | {"wv": wv}
    if state.get("callbacks"):
        logger.warning("the model's callbacks are not loaded; pass them to train")
    wv = state["wv"].state
    locks = [state.get("vectors_lockf"), state.get("syn0_lockf"), wv.get("vectors_lockf"), np.ones(1, np.float32)]
    wv["vectors_lockf"] = next(lock for lock in locks if lock is not None)
    wv["vector_size"] = wv.get("vector_size") or state["vector_size"]
    derived = {
        "epochs": state.get("iter"),
        "effective_min_count": state["min_count"],
        "min_alpha_yet_reached": state["alpha"],
        "history": [],
    }
    current = _without(state, "callbacks", "iter", "neg_labels", "syn0_lockf", "vectors_lockf")
    current = _without(current, "load", "load_word2vec_format")  # guards against calling these on an instance
    if isinstance(current.get("raw_vocab"), dict):
        current["raw_vocab"] = defaultdict(int, current["raw_vocab"])
    return _MODEL_DEFAULTS | derived | current


def _phrases(state: State) -> State:
    is_old = "connector_words" not in state

    def text(value: Any) -> str:
        if isinstance(value, str):  # in an old file, these are Python 2's bytes, read as Latin-1
            return value.encode("latin1").decode() if is_old and isinstance(state["delimiter"], str) else value
        return value.decode()

    current = _without(state, "common_terms")
    current["delimiter"] = delimiter = text(state["delimiter"])
    current["connector_words"] = frozenset(map(text, state.get("connector_words") or state.get("common_terms") or ()))
    scoring = state.get("scoring", "default")
    current["scoring"] = scoring if isinstance(scoring, str) else _SCORERS.get(name_of_function(scoring), scoring)  # type: ignore[arg-type]
    if "phrasegrams" in state:
        current["phrasegrams"] = scores = {}
        for key, score in state["phrasegrams"].items():  # old files map a tuple of words to a count and a score
            phrase = delimiter.join(map(text, key)) if isinstance(key, tuple) else key
            scores[phrase] = score[1] if isinstance(score, tuple) else score
    else:
        current["vocab"] = {text(key): count for key, count in state["vocab"].items()}
        current.setdefault("corpus_word_count", 0)
    return current


_LAYOUTS: dict[str, Callable[[State], State]] = {
    "Word2Vec": _model,
    "KeyedVectors": _vectors,
    "FastText": _subword_model,
    "FastTextKeyedVectors": _subword_vectors,
    "Doc2Vec": _document_model,
    "Phrases": _phrases,
    "FrozenPhrases": _phrases,
    "SaveLoad": dict,
}
