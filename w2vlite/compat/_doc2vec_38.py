"""gensim 3.8's spellings on `Doc2Vec`, and on `KeyedVectors` for its `docvecs`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._support import alias_of
from ..embedding import Doc2Vec, Word2Vec
from ..vectors import KeyedVectors, key_tables
from ._members import adds_to
from ._model_38 import Word2VecTrainables, Word2VecVocab, part

Doc2VecVocab = Word2VecVocab


@dataclass
class Doctag:
    """What gensim 4 notes of a tag while it counts."""

    doc_count: int
    index: int
    word_count: int

    count = alias_of("doc_count")


class _OldDoctag(NamedTuple):
    offset: int
    word_count: int
    doc_count: int


class _Doctags(Mapping[Any, _OldDoctag]):
    """`docvecs.doctags`."""

    def __init__(self, dv: KeyedVectors) -> None:
        self._dv = dv

    def __getitem__(self, tag: Any) -> _OldDoctag:
        row, columns = self._dv.key_to_index[tag], self._dv.expandos
        counts = (int(columns[name][row]) if name in columns else 0 for name in _OldDoctag._fields[1:])
        return _OldDoctag(row - self._dv._numbered_rows, *counts)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._dv.key_to_index)

    def __len__(self) -> int:
        return len(self._dv.key_to_index)


class _Default:
    """An attribute that is worked out, unless a program has stored its own under that name."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self._compute = compute

    def __get__(self, owner: Any, kind: Any = None) -> Any:
        return self if owner is None else self._compute(owner)


@adds_to(KeyedVectors)
class _VectorSpellings:
    vectors_docs = doctag_syn0 = alias_of("vectors")
    vectors_docs_norm = doctag_syn0norm = _Default(lambda dv: dv.get_normed_vectors())
    count, doctags = _Default(len), _Default(_Doctags)
    offset2doctag = _Default(lambda dv: dv.index_to_key[dv._numbered_rows :] if dv._numbered_rows else dv.index_to_key)
    max_rawint = _Default(lambda dv: dv._numbered_rows - 1)

    def index_to_doctag(self: Any, i_index: int) -> Any:
        """The same as ``index_to_key[i_index]``."""
        return self.index_to_key[i_index]

    def similarity_unseen_docs(self, model: Any = None, *args: Any, **kwargs: Any) -> Any:
        """The same as ``model.similarity_unseen_docs``."""
        if not isinstance(model, Doc2Vec):
            raise NotImplementedError("call similarity_unseen_docs on the Doc2Vec model")
        return model.similarity_unseen_docs(*args, **kwargs)


class Doc2VecTrainables(Word2VecTrainables):
    """`model.trainables`."""

    _shared = (*Word2VecTrainables._shared, "vectors_docs_lockf")


@adds_to(Doc2Vec)
class _Spellings:
    dv: Any

    docvecs = alias_of("dv")
    trainables = part("trainables", Doc2VecTrainables)

    @property
    def vectors_docs_lockf(self) -> np.ndarray:
        """`dv.vectors_lockf`, with an entry for each tag."""
        self.dv.vectors_lockf = self.dv._lock_for_each_word(len(self.dv))
        return self.dv.vectors_lockf

    @vectors_docs_lockf.setter
    def vectors_docs_lockf(self, locks: np.ndarray) -> None:
        self.dv.vectors_lockf = locks

    def init_sims(self, replace: bool = False) -> None:
        """The same as ``model.dv.init_sims``."""
        self.dv.init_sims(replace)

    def delete_temporary_training_data(
        self: Any, keep_doctags_vectors: bool = True, keep_inference: bool = True
    ) -> None:
        """Free what is not to be kept, after which the model cannot be trained."""
        with self.wv._store_guard.lock:
            self.wv._store_guard.check_not_training()
            if not keep_inference:
                Word2Vec.delete_temporary_training_data(self)  # type: ignore[attr-defined]
                vars(self).pop("_inferrer", None)
            if not keep_doctags_vectors:
                emptied = key_tables([]) | self.dv._without_vectors(self.dv.vector_size)
                self.dv._begin_replacement(**emptied, expandos={}).commit()
            self.model_trimmed_post_training = True
