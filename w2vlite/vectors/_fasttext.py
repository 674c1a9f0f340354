"""`FastTextKeyedVectors`.

`vectors` follows from `vectors_vocab` and the n-grams, and `vectors_vocab` from `vectors` and the n-grams. So a change
to a whole matrix drops the other, which is worked out when it is next read. A change to some words writes to both.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._support import Source, alias_of, also_accepts, quoted
from ..formats import fields, ragged
from ._keyedvectors import KeyedVectors, table_field
from ._linalg import prep_vectors
from ._ngrams import Ngrams, check_ngram_settings, has_ngrams, is_foreign_matrix


class FastTextKeyedVectors(KeyedVectors, saved_name="FastTextKeyedVectors"):
    """`KeyedVectors` that give any word a vector, from its character n-grams of `min_n` to `max_n` characters.

    The n-grams are hashed to the `bucket` rows of `vectors_ngrams`. A known word's vector is the mean of its n-grams'
    rows and of its own row in `vectors_vocab`. So ``word in wv`` is always true; use `has_index_for` to test whether a
    word is in the vocabulary. `vector_size`, `count` and `dtype` are as for `KeyedVectors`.
    """

    __module__ = "w2vlite.models.fasttext"  # the path that pickles name, so that this module is free to move
    _saved_fields = KeyedVectors._saved_fields | fields(
        "min_n max_n bucket vectors_vocab vectors_ngrams vectors_ngrams_lockf"
    )

    compatible_hash = True
    vectors_ngrams: Any = table_field("vectors_ngrams")
    vectors_ngrams_lockf: np.ndarray = table_field("vectors_ngrams_lockf")
    vectors_vocab_lockf = alias_of("vectors_lockf")

    # gensim 3.8's names
    syn0_vocab = alias_of("vectors_vocab")
    syn0_ngrams = alias_of("vectors_ngrams")
    num_ngram_vectors = alias_of("bucket")

    def __init__(
        self, vector_size: int, min_n: int, max_n: int, bucket: int, count: int = 0, dtype: Any = np.float32
    ) -> None:
        super().__init__(vector_size, count, dtype)
        self.min_n, self.max_n, self.bucket = check_ngram_settings(min_n, max_n, bucket)
        self.vectors_lockf, self.vectors_ngrams_lockf = np.ones(1, np.float32), np.ones(1, np.float32)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "vectors_ngrams" and value is not None and not is_foreign_matrix(value):
            value = np.asanyarray(value)
        with self._key_table.held():
            if name in ("min_n", "max_n") and getattr(self, name, value) != value:
                self._key_table.check_not_training()
            if name == "index_to_key" and getattr(self, name, value) is not value:
                self.vectors = self.vectors  # the rows keep their vectors under their new keys
            super().__setattr__(name, value)
            if name in ("vectors_ngrams", "min_n", "max_n"):
                self.adjust_vectors()

    def __contains__(self, word: Any) -> bool:
        return self.has_index_for(word) or self._infers(word)

    @property
    def vectors_vocab(self) -> np.ndarray:
        """Each word's own row. After writing into it, or into `vectors_ngrams`, call `adjust_vectors`."""
        table = self._key_table
        with table.held():
            if table.vectors_vocab is None:
                if len(self) < len(self.vectors):
                    table.check_rows()
                words, ngrams = self.index_to_key[: len(self.vectors)], self._ngrams
                table.vectors_vocab = ngrams.own_rows(words, self.vectors) if ngrams else self.vectors
            return table.vectors_vocab

    @vectors_vocab.setter
    def vectors_vocab(self, rows: Any) -> None:
        if rows is None:  # a program that will not train drops them, to save memory
            self.vectors = self.vectors
        elif rows is self._key_table.vectors_vocab:  # as after ``*=``
            self.adjust_vectors()
        elif np.ndim(rows) == 2:
            self._replace_weights({"vectors": np.asanyarray(rows)})
        else:
            raise ValueError(f"vectors_vocab must be a matrix, not of shape {np.shape(rows)}")

    @property
    def buckets_word(self) -> list[np.ndarray]:
        """For each word, its rows of `vectors_ngrams`."""
        with self._key_table.held():
            if self._name_of_buckets not in self._key_table.key_facts:
                self.recalc_char_ngram_buckets()
            return self._key_table.key_facts.get(self._name_of_buckets)  # type: ignore[return-value]

    @buckets_word.setter
    def buckets_word(self, buckets: list[np.ndarray]) -> None:
        self._key_table.key_facts[self._name_of_buckets] = buckets

    @property
    def _name_of_buckets(self) -> str:
        return f"{self.bucket} buckets of {self.min_n} to {self.max_n} characters"

    @also_accepts(key="word", use_norm="norm")
    def get_vector(self, word: Any, norm: bool = False) -> np.ndarray:
        """Return the word's read-only vector, at length 1 if `norm`. An unknown word with no n-grams gets zeros."""
        with self._key_table.held():
            if self.has_index_for(word) or not (self._infers(word) and (ngrams := self._ngrams)):
                return super().get_vector(word, norm)
        return self._as_answer(ngrams.compose([word])[0], norm)

    def get_sentence_vector(self, sentence: Sequence[Any]) -> np.ndarray:
        """Return the mean vector of a list of words, as `get_mean_vector` does."""
        if isinstance(sentence, str):
            raise TypeError(f"the sentence must be a list of words, not the string {quoted(sentence)}")
        return self.get_mean_vector(sentence)

    def resize_vectors(self, seed: Any = 0) -> None:
        """Give random rows, drawn with `seed`, to the words and the n-grams that have none yet."""
        with self._key_table.held():
            own, earlier = self.vectors_vocab[: len(self)], self.vectors_ngrams
            _, _, bucket = check_ngram_settings(self.min_n, self.max_n, self.bucket)
            ngrams = prep_vectors((bucket, self.vector_size), earlier, None if seed is None else seed + 1)
            if earlier is None and len(own):  # words that were added before keep their vectors
                own = Ngrams(ngrams, self.min_n, self.max_n).own_rows(self.index_to_key[: len(own)], own)
            if ngrams is earlier and own.shape == self._key_table.any_matrix.shape == (len(self), self.vector_size):
                self.allocate_vecattrs()
                return
            own = prep_vectors((len(self), self.vector_size), own, seed)
            weights = {"vectors": None, "vectors_vocab": own, "vectors_ngrams": ngrams}
            self._key_table.change(weights | self._key_table.grown_to(len(self)))

    def adjust_vectors(self) -> None:
        """Recompute `vectors` from `vectors_vocab` and `vectors_ngrams`, after you have written into those."""
        self._key_table.note_writes()

    def recalc_char_ngram_buckets(self) -> None:
        """Recompute `buckets_word`. This also happens whenever the words change. A subclass may assign its own here."""
        starts, rows = Ngrams(np.empty((self.bucket, 0)), self.min_n, self.max_n).buckets_of(self.index_to_key)
        self.buckets_word = ragged(rows, starts).tolist()

    def init_post_load(self, fb_vectors: np.ndarray) -> None:
        """Take over `fb_vectors`, a matrix of the words' own rows and then the n-grams', without copying it."""
        if np.shape(fb_vectors) != (shape := (len(self) + self.bucket, self.vector_size)):
            raise ValueError(f"the words and the buckets need a matrix of shape {shape}, not {np.shape(fb_vectors)}")
        own, ngrams = np.split(np.require(fb_vectors, np.float32, "C"), [len(self)])
        self._replace_weights({"vectors": own, "ngrams": ngrams})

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
        is_row = isinstance(word, int | np.integer) and not self._key_table.has_integer_keys()
        return bool(self.bucket) and self.vectors_ngrams is not None and not is_row

    def _composed(self, words: Sequence[Any], own_rows: np.ndarray) -> np.ndarray:
        return ngrams.compose(words[: len(own_rows)], own_rows) if (ngrams := self._ngrams) else own_rows

    def _composed_vectors(self) -> np.ndarray:
        table = self._key_table
        with table.held():
            if table.vectors is None:
                table.vectors = self._composed(self.index_to_key, table.vectors_vocab)
            return table.vectors

    def _rows(self, rows: int | list[int]) -> np.ndarray:
        """Return rows of `vectors`. One word is composed alone, because composing all takes long for a large file."""
        if self._key_table.vectors is None and isinstance(rows, int) and rows < len(self.vectors_vocab):
            return np.asarray(self._composed([self.index_to_key[rows]], self.vectors_vocab[rows : rows + 1])[0])
        return super()._rows(rows)

    def _store(
        self,
        keys: list[Any],
        weights: np.ndarray,
        extras: Mapping[str, Any],
        locks: dict[Any, float],
        source: Any = None,
    ) -> None:
        """Also write the words' own rows, and take the n-grams of a `source` that has any."""
        ngrams, own = self._ngrams, self.vectors_vocab
        if ngrams and has_ngrams(source):
            theirs = Ngrams(source.vectors_ngrams, source.min_n, source.max_n)
            ngrams = replace(ngrams, vectors=ngrams.taken_from(theirs, [*source.key_to_index, *self.key_to_index]))
            changes = {"vectors": ngrams.compose(self.index_to_key, own), "vectors_ngrams": ngrams.vectors}
        else:
            changes = {"vectors": self.vectors}
        changes["vectors_vocab"] = np.require(own, np.result_type(own, np.float32), "W")
        if ngrams and locks:  # a word's vector is fixed only if its n-grams are
            starts, buckets = ngrams.buckets_of(list(locks))
            changes["vectors_ngrams_lockf"] = np.resize(np.asarray(ngrams.locks, np.float32), self.bucket)
            np.minimum.at(changes["vectors_ngrams_lockf"], buckets, np.repeat(list(locks.values()), np.diff(starts)))
        values = {"vectors": weights, "vectors_vocab": ngrams.own_rows(keys, weights) if ngrams else weights}
        self._key_table.put(keys, values, extras, locks, changes)

    def _trained_weights(self) -> tuple[np.ndarray, Ngrams | None]:
        if self.bucket and self.vectors_ngrams is None:
            raise RuntimeError("the n-grams have no vectors yet; call prepare_weights")
        return self.vectors_vocab, self._ngrams

    def _replace_weights(self, matrices: Mapping[str, np.ndarray]) -> None:
        own, ngrams = matrices["vectors"], matrices.get("ngrams", self.vectors_ngrams)
        self._key_table.change(
            {"vectors": None, "vectors_vocab": own, "vectors_ngrams": ngrams, "vector_size": own.shape[1]}
        )

    def _saved_state(self) -> dict[str, Any]:
        """Save both matrices, so that both can be memory-mapped."""
        return {**super()._saved_state(), "vectors": self.vectors, "vectors_vocab": self.vectors_vocab}

    def _gensim_state(self) -> dict[str, Any]:
        """Convert the arrays for gensim, whose C code reads them without checking their types."""
        names = "vectors_vocab", "vectors_vocab_lockf", "vectors_ngrams_lockf"
        arrays = {name: np.require(np.atleast_1d(getattr(self, name)), np.float32, ["C", "A"]) for name in names}
        others = {name: getattr(self, name) for name in ("vectors", "buckets_word", "compatible_hash")}
        if isinstance(self.vectors_ngrams, np.ndarray):
            others["vectors_ngrams"] = np.require(self.vectors_ngrams, np.float32, "C")
        return super()._gensim_state() | arrays | others
