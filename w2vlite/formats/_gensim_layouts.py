"""The attributes that gensim's versions keep on their objects, brought to one layout: 4.4's, plus our settings."""

import logging
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from ._functions import name_of_function
from ._unpickler import Instance, RefusedPickle

logger = logging.getLogger(__name__)

State = dict[str, Any]

_SCORERS = {("gensim.models.phrases", "original_scorer"): "default", ("gensim.models.phrases", "npmi_scorer"): "npmi"}

_MODEL_DEFAULTS: State = {
    **dict.fromkeys(["comment", "corpus_total_words", "cum_table", "max_final_vocab", "max_vocab_size", "raw_vocab"]),
    **{"ns_exponent": 0.75, "shrink_windows": True, "sorted_vocab": 1, "null_word": 0, "batch_words": 10000},
    **{"compute_loss": False, "running_training_loss": 0.0, "train_count": 0, "total_train_time": 0.0},
    **{"corpus_count": 0, "hashfxn": hash, "kernel": "auto", "cache": True, "cbow_corrected": False},
}


class _OldHash(RefusedPickle, TypeError):
    """The error for a FastText model with the old n-gram hash. It is a TypeError, as in gensim."""


def kind_of(state: State) -> str | None:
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
    """Per-word attributes as arrays, from the one object a word that gensim kept before 4.0."""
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
        raise _OldHash("the model's n-grams were hashed as by gensim 3.6 or earlier, which is not included")
    derived = "buckets_word", "compatible_hash", "num_ngram_vectors", "vectors_vocab_norm", "vectors_ngrams_norm"
    current = _vectors(_without(state, *derived, "hash2index") | {"vectors": state["vectors_vocab"]})
    if places := state.get("hash2index"):  # gensim 3.7 has rows only for the buckets that its words use
        current["vectors_ngrams"] = np.zeros((state["bucket"], state["vector_size"]), np.float32)
        current["vectors_ngrams"][list(places)] = state["vectors_ngrams"][list(places.values())]
        current.pop("vectors_ngrams_lockf", None)
    elif (ngrams := current.get("vectors_ngrams")) is not None:
        current["vectors_ngrams"] = np.require(ngrams, np.float32, "C")
    for theirs, ours in (("vectors_vocab_lockf", "vectors_lockf"), ("vectors_ngrams_lockf", "vectors_ngrams_lockf")):
        locks = current.pop(theirs, None)  # 3.8 has a matrix of them, and reads one of each row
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
        current["phrasegrams"] = {
            delimiter.join(map(text, key)) if isinstance(key, tuple) else key: (
                score[1] if isinstance(score, tuple) else score
            )
            for key, score in state["phrasegrams"].items()
        }
    else:
        current["vocab"] = {text(key): count for key, count in state["vocab"].items()}
        current.setdefault("corpus_word_count", 0)
    return current


LAYOUTS: dict[str, Callable[[State], State]] = {
    "Word2Vec": _model,
    "KeyedVectors": _vectors,
    "FastText": _subword_model,
    "FastTextKeyedVectors": _subword_vectors,
    "Doc2Vec": _document_model,
    "Phrases": _phrases,
    "FrozenPhrases": _phrases,
    "SaveLoad": dict,
}
