"""`FastTextKeyedVectors`.

`vectors` follows from `vectors_vocab` and the n-grams, and `vectors_vocab` from `vectors` and the n-grams. So a change
to a whole matrix drops the other, which is worked out when it is next read. A change to some words writes to both.
"""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._support import Change, Source, alias_of, also_accepts, quoted
from ..formats import fields, ragged
from ._initial import prep_vectors
from ._keyedvectors import KeyedVectors
from ._ngrams import Ngrams, check_ngram_settings, has_ngrams
from ._table import is_foreign_matrix

_OF_NGRAMS = ("vectors_ngrams", "min_n", "max_n")


class FastTextKeyedVectors(KeyedVectors, saved_name="FastTextKeyedVectors"):
    """`KeyedVectors` that give any word a vector, from its character n-grams of `min_n` to `max_n` characters.

    The n-grams are hashed to the `bucket` rows of `vectors_ngrams`. A known word's vector is the mean of its n-grams'
    rows and of its own row in `vectors_vocab`. So ``word in wv`` is always true; use `has_index_for` to test whether a
    word is in the vocabulary.
    """

    __module__ = "w2vlite.models.fasttext"  # the path that pickles name, so that this module is free to move
    _saved_fields = KeyedVectors._saved_fields | fields(
        "min_n max_n bucket vectors_vocab vectors_ngrams vectors_ngrams_lockf"
    )
    _unsaved_fields = (*KeyedVectors._unsaved_fields, "_buckets_word")

    compatible_hash = True
    vectors_ngrams: Any = None
    vectors_vocab_lockf = alias_of("vectors_lockf")
    _buckets_word: tuple[Any, Any] = (None, None)  # what they were made from, and the arrays

    def __init__(
        self, vector_size: int, min_n: int, max_n: int, bucket: int, count: int = 0, dtype: Any = np.float32
    ) -> None:
        super().__init__(vector_size, count, dtype)
        self.min_n, self.max_n, self.bucket = check_ngram_settings(min_n, max_n, bucket)
        self.vectors_lockf, self.vectors_ngrams_lockf = np.ones(1, np.float32), np.ones(1, np.float32)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "vectors_ngrams" and value is not None and not is_foreign_matrix(value):
            value = np.asanyarray(value)
        with self._store_guard.lock:
            is_new = vars(self).get(name, value) is not value
            if name in _OF_NGRAMS and is_new:
                self._store_guard.check_not_training()
            if name == "index_to_key" and getattr(self, name, value) is not value:
                self.vectors = self.vectors  # the rows keep their vectors under their new keys
            super().__setattr__(name, value)
            if name == "vectors":
                vars(self)["vectors_vocab"] = None
            elif name in _OF_NGRAMS and vars(self).get("vectors_vocab") is not None:
                self._note_training()

    def __contains__(self, word: Any) -> bool:
        return self.has_index_for(word) or self._infers(word)

    @property
    def vectors_vocab(self) -> np.ndarray:
        """Each word's own row. After writing into it, or into `vectors_ngrams`, call `adjust_vectors`."""
        with self._store_guard.lock:
            if vars(self).get("vectors_vocab") is None:
                vars(self)["vectors_vocab"] = self._own_rows(self.index_to_key, self.vectors)
            return vars(self)["vectors_vocab"]

    @vectors_vocab.setter
    def vectors_vocab(self, rows: Any) -> None:
        if rows is None:  # a program that will not train drops them, to save memory
            self.vectors = self.vectors
        elif rows is vars(self).get("vectors_vocab"):  # as after ``*=``
            self._note_training()
        elif np.ndim(rows) == 2:
            self._begin_weights({"vectors": np.asanyarray(rows)}).assign(self, vector_size=np.shape(rows)[1]).commit()
        else:
            raise ValueError(f"vectors_vocab must be a matrix, not of shape {np.shape(rows)}")

    @property
    def buckets_word(self) -> list[np.ndarray]:
        """For each word, its rows of `vectors_ngrams`."""
        with self._store_guard.lock:
            if self._buckets_word[0] != self._sources_of_buckets:
                self.recalc_char_ngram_buckets()
            return self._buckets_word[1]

    @buckets_word.setter
    def buckets_word(self, buckets: list[np.ndarray]) -> None:
        self._buckets_word = self._sources_of_buckets, buckets

    @property
    def _sources_of_buckets(self) -> tuple[Any, ...]:
        return self._keys_version, self.min_n, self.max_n, self.bucket

    @also_accepts(key="word", use_norm="norm")
    def get_vector(self, word: Any, norm: bool = False) -> np.ndarray:
        """Return the word's read-only vector, at length 1 if `norm`. An unknown word with no n-grams gets zeros."""
        with self._store_guard.lock:
            if self.has_index_for(word) or not (self._infers(word) and (ngrams := self._ngrams)):
                return super().get_vector(word, norm)
        return self._as_answer(ngrams.compose([word])[0], norm)

    def get_sentence_vector(self, sentence: Sequence[Any]) -> np.ndarray:
        """Return the mean vector of a list of words, as `get_mean_vector` does."""
        if isinstance(sentence, str):
            raise TypeError(f"the sentence must be a list of words, not the string {quoted(sentence)}")
        return self.get_mean_vector(sentence)

    def resize_vectors(self, seed: Any = 0) -> None:
        """Give random rows to the words that have none yet, and to the n-grams if they have none."""
        with self._store_guard.lock:
            own, earlier = self.vectors_vocab[: len(self)], self.vectors_ngrams
            _, _, bucket = check_ngram_settings(self.min_n, self.max_n, self.bucket)
            ngrams = prep_vectors((bucket, self.vector_size), earlier, None if seed is None else seed + 1)
            if earlier is None and len(own):  # words that were added before keep their vectors
                own = Ngrams(ngrams, self.min_n, self.max_n).own_rows(self.index_to_key[: len(own)], own)
            if ngrams is earlier and own.shape == self._held_rows.shape == (len(self), self.vector_size):
                self.allocate_vecattrs()
                return
            own = prep_vectors((len(self), self.vector_size), own, seed)
            change = self._begin_weights({"vectors": own, "ngrams": ngrams}).assign(
                self, **self._grown_locks(len(self))
            )
            change.update(self.expandos, self._attribute_columns(len(self))).commit()

    def adjust_vectors(self) -> None:
        """Recompute `vectors` from `vectors_vocab` and `vectors_ngrams`, after you have written into those."""
        self._note_training()

    def recalc_char_ngram_buckets(self) -> None:
        """Recompute `buckets_word`. This also happens whenever the words change. A subclass may assign its own here."""
        starts, rows = Ngrams(np.empty((self.bucket, 0)), self.min_n, self.max_n).buckets_of(self.index_to_key)
        self.buckets_word = ragged(rows, starts).tolist()

    def init_post_load(self, fb_vectors: np.ndarray) -> None:
        """Take over a matrix of the words' own rows and then the n-grams', without copying it."""
        if np.shape(fb_vectors) != (shape := (len(self) + self.bucket, self.vector_size)):
            raise ValueError(f"the words and the buckets need a matrix of shape {shape}, not {np.shape(fb_vectors)}")
        own, ngrams = np.split(np.require(fb_vectors, np.float32, "C"), [len(self)])
        with self._store_guard.lock:
            self._begin_weights({"vectors": own, "ngrams": ngrams}).commit()

    @classmethod
    def load(cls, fname_or_handle: Source, mmap: str | None = None) -> Any:
        """Load saved vectors, as `KeyedVectors.load` does."""
        return super().load(fname_or_handle, mmap)

    @classmethod
    def _from_rows(cls, keys: list[Any], vectors: np.ndarray) -> Any:
        return KeyedVectors._from_rows(keys, vectors)  # as a file of word vectors has no n-grams

    def _blank(self, vector_size: int) -> Any:
        return type(self)(vector_size, self.min_n, self.max_n, self.bucket)

    @property
    def _ngrams(self) -> Ngrams | None:
        if self.vectors_ngrams is None or not self.bucket:
            return None
        if self.vectors_ngrams.shape != (shape := (self.bucket, self.vector_size)):
            raise ValueError(f"vectors_ngrams must have the shape {shape}, not {self.vectors_ngrams.shape}")
        ngrams = Ngrams(self.vectors_ngrams, self.min_n, self.max_n, self.vectors_ngrams_lockf)
        if type(self).recalc_char_ngram_buckets is FastTextKeyedVectors.recalc_char_ngram_buckets:
            return ngrams
        rows, buckets = self.key_to_index, self.buckets_word
        if buckets is None:  # the subclass only spares itself the work
            return ngrams
        return replace(ngrams, chosen=lambda word: buckets[rows[word]] if word in rows else None)

    def _infers(self, word: Any) -> bool:
        """Return whether a word's vector comes from n-grams alone. An integer means a row, unless keys are integers."""
        is_row = isinstance(word, int | np.integer) and not self._has_integer_keys()
        return bool(self.bucket) and self.vectors_ngrams is not None and not is_row

    def _own_rows(self, words: Sequence[Any], vectors: np.ndarray) -> np.ndarray:
        if len(words) < len(vectors):
            raise ValueError(f"there are {len(vectors)} vectors for {len(words)} keys")
        return ngrams.own_rows(words[: len(vectors)], vectors) if (ngrams := self._ngrams) else vectors

    def _composed(self, words: Sequence[Any], own_rows: np.ndarray) -> np.ndarray:
        return ngrams.compose(words[: len(own_rows)], own_rows) if (ngrams := self._ngrams) else own_rows

    def _make_vectors(self) -> np.ndarray:
        with self._store_guard.lock:
            if vars(self).get("vectors") is None:
                vars(self)["vectors"] = self._composed(self.index_to_key, vars(self)["vectors_vocab"])
            return vars(self)["vectors"]

    @property
    def _held_rows(self) -> np.ndarray:
        vectors = vars(self).get("vectors")
        return self.vectors_vocab if vectors is None else vectors

    def _rows(self, rows: int | list[int]) -> np.ndarray:
        """Return rows of `vectors`. One word is composed alone, because composing all takes long for a large file."""
        if vars(self).get("vectors") is None and isinstance(rows, int) and rows < len(self.vectors_vocab):
            return np.asarray(self._composed([self.index_to_key[rows]], self.vectors_vocab[rows : rows + 1])[0])
        return super()._rows(rows)

    def _trained_weights(self) -> tuple[np.ndarray, Ngrams | None]:
        if self.bucket and self.vectors_ngrams is None:
            raise RuntimeError("the n-grams have no vectors yet; call prepare_weights")
        return self.vectors_vocab, self._ngrams

    def _note_training(self) -> None:
        with self._store_guard.lock:
            Change().assign(
                self, vectors_vocab=self.vectors_vocab, vectors=None, _derived={}, _assigned_units=None
            ).commit()

    def _begin_weights(self, matrices: Mapping[str, np.ndarray]) -> Change:
        ngrams = matrices.get("ngrams", self.vectors_ngrams)
        return self._begin_replacement(vectors=None, vectors_vocab=matrices["vectors"], vectors_ngrams=ngrams)

    def _begin_replacement(self, **attributes: Any) -> Change:
        if attributes.keys() & {"vectors", "vector_size"} and "vectors_vocab" not in attributes:
            attributes["vectors_vocab"] = None
        return super()._begin_replacement(**attributes)

    def _without_vectors(self, vector_size: int) -> dict[str, Any]:
        """Also drop the n-grams' weights, unless a program assigned them before there were any words."""
        ngrams = None if self._has_vectors else self.vectors_ngrams
        return super()._without_vectors(vector_size) | {"vectors_ngrams": ngrams}

    def _begin_write(self, vectors: np.ndarray, rows: Any, keys: Sequence[Any], values: np.ndarray) -> Change:
        own = self.vectors_vocab
        if len(own) < len(vectors):
            own = np.concatenate([own, np.zeros((len(vectors) - len(own), self.vector_size), own.dtype)])
        own = own.astype(np.result_type(own, np.float32), copy=not own.flags.writeable)
        change = super()._begin_write(vectors, rows, keys, values).write(own, rows, self._own_rows(keys, values))
        return change.assign(self, vectors_vocab=own)

    def _fill_next_row(self, key: Any, vector: Any) -> bool:
        return False

    def _matrices_of(self, rows: np.ndarray) -> dict[str, Any]:
        vectors = vars(self).get("vectors")
        return {"vectors": None if vectors is None else vectors[rows], "vectors_vocab": self.vectors_vocab[rows]}

    def _take_pretrained(self, source: Any, keys: list[Any], weights: np.ndarray, locks: dict[Any, float]) -> None:
        """Take the n-grams of FastText's vectors too. That happens on a copy, so that the change is one step."""
        if not (has_ngrams(source) and (ngrams := self._ngrams)):
            super()._take_pretrained(source, keys, weights, locks)
            return
        theirs = Ngrams(source.vectors_ngrams, source.min_n, source.max_n)
        with self._store_guard.lock:
            staged = copy.copy(self)
            rows = ngrams.taken_from(theirs, [*source.key_to_index, *self.key_to_index])
            staged._begin_weights({"vectors": self.vectors_vocab.copy(), "ngrams": rows}).commit()
            staged.vectors_lockf = np.array(self.vectors_lockf)
            staged._take_over(keys, weights, locks)
            self._begin_adopting(staged).commit()

    def _set_locks(self, change: Change, length: int, rows: list[int], factors: Mapping[Any, float]) -> None:
        """Also lock the words' n-grams, because a word's vector is fixed only if they are."""
        super()._set_locks(change, length, rows, factors)
        if ngrams := self._ngrams:
            starts, buckets = ngrams.buckets_of(list(factors))
            locks = np.resize(np.asarray(ngrams.locks, np.float32), self.bucket)
            np.minimum.at(locks, buckets, np.repeat(list(factors.values()), np.diff(starts)))
            change.assign(self, vectors_ngrams_lockf=locks)

    def _saved_state(self) -> dict[str, Any]:
        """Save both matrices, so that both can be memory-mapped."""
        return {**super()._saved_state(), "vectors": self.vectors, "vectors_vocab": self.vectors_vocab}

    def _gensim_state(self) -> dict[str, Any]:
        """Convert the arrays for gensim, whose C code reads them without checking their types."""
        arrays = {
            name: getattr(self, name) for name in ("vectors_vocab", "vectors_vocab_lockf", "vectors_ngrams_lockf")
        }
        arrays = {name: np.require(np.atleast_1d(array), np.float32, ["C", "A"]) for name, array in arrays.items()}
        others = {name: getattr(self, name) for name in ("vectors", "buckets_word", "compatible_hash")}
        if isinstance(self.vectors_ngrams, np.ndarray):
            others["vectors_ngrams"] = np.require(self.vectors_ngrams, np.float32, "C")
        return super()._gensim_state() | arrays | others
