"""The public class: a store with its queries, evaluations and vector files."""

import logging
from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np

from ..formats._word2vec_read import read_counts, read_vectors
from ..formats._word2vec_write import encode_keys, write_counts, write_rows
from ..utils._checks import real_number, whole_number
from ..utils._files import Source, name_of, writing
from . import _evaluation
from ._legacy import LegacyVectors
from ._movers import movers_distance

logger = logging.getLogger(__name__)


class KeyedVectors(LegacyVectors, saved_name="KeyedVectors"):
    """A mapping from keys, usually words, to vectors. `count` reserves rows for `add_vector`."""

    __module__ = "w2vlite.models.keyedvectors"  # the path that pickles name, so that this module is free to move
    log_accuracy = staticmethod(_evaluation.log_accuracy)
    log_evaluate_word_pairs = staticmethod(_evaluation.log_word_pairs)

    @classmethod
    def _from_rows(cls, keys: list[Any], vectors: np.ndarray) -> Any:
        """Vectors whose counts are unknown, and so merely keep their order."""
        built = cls(vectors.shape[1], 0, dtype=vectors.dtype)
        built._set_keys(keys)
        built.vectors = vectors
        built.expandos["count"] = np.arange(len(keys), 0, -1, dtype=np.int64)
        return built

    def vectors_for_all(self, keys: Iterable[Any], allow_inference: bool = True, copy_vecattrs: bool = False) -> Any:
        """New `KeyedVectors` for those of `keys` that are known, in their order.

        `allow_inference` also admits what a subclass can find without its being a key, and row numbers.
        """
        known = [key for key in dict.fromkeys(keys) if key in (self if allow_inference else self.key_to_index)]
        subset = KeyedVectors._from_rows(known, self[known])
        if copy_vecattrs:
            rows = [self.get_index(key) for key in known]
            subset.expandos.update({attr: column[rows] for attr, column in self.expandos.items()})
        return subset

    def wmdistance(self, document1: Iterable[Any], document2: Iterable[Any], norm: bool = True) -> float:
        """The word mover's distance of two lists of words, without their unknown ones. Needs the extra "wmd"."""
        return movers_distance(self, document1, document2, norm)

    def similarity_unseen_docs(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Refused, as in gensim."""
        raise NotImplementedError("similarity_unseen_docs belongs to gensim's Doc2Vec")

    def evaluate_word_analogies(
        self,
        analogies: Source,
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
        *,
        encoding: str = "utf-8",
    ) -> tuple[float, list[dict[str, Any]]]:
        """Answer a file of questions like "Athens Greece Oslo Norway", under headers like ": capitals".

        Returns the accuracy, and each section's correct and incorrect questions, with the total last. A question
        with a word outside the first `restrict_vocab` is skipped, or counted as wrong if `dummy4unknown`.
        """
        questions = _evaluation.read_questions(analogies, encoding)
        return _evaluation.evaluate_analogies(
            self, questions, restrict_vocab, case_insensitive, dummy4unknown, similarity_function
        )

    def evaluate_word_pairs(
        self,
        pairs: Source,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Correlate similarities with a file of rated word pairs; return (Pearson, Spearman, percent unknown).

        A pair with an unknown word is skipped, or given the similarity 0 if `dummy4unknown`.
        """
        rated = _evaluation.read_pairs(pairs, encoding, delimiter)
        return _evaluation.correlate_pairs(self, rated, name_of(pairs), restrict_vocab, case_insensitive, dummy4unknown)

    def save_word2vec_format(
        self,
        fname: Source,
        fvocab: Source | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Write the word2vec tool's format, by falling `sort_attr`, and that attribute to `fvocab`.

        `total_vec` is the row count for the header, for a file to which more will be appended.
        """
        self._check_rows()
        order = self._filled_rows()
        if sort_attr in self.expandos:
            backwards = order[::-1]  # so that the sort falls, yet keeps ties in their order
            order = backwards[np.argsort(self.expandos[sort_attr][backwards], kind="stable")[::-1]]
        elif fvocab is not None:
            raise ValueError(f"cannot write fvocab, as the words have no attribute {sort_attr!r}")
        keys = encode_keys((f"{prefix}{self.index_to_key[row]}" for row in order.tolist()), binary)
        count = len(keys) if total_vec is None else whole_number("total_vec", total_vec, 0)
        with writing(fname, append) as file:
            if write_header:
                file.write(b"%d %d\n" % (count, self.vector_size))
            write_rows(file, keys, self.vectors, order, binary)
            if fvocab is not None:
                with writing(fvocab, append) as counts_file:
                    write_counts(counts_file, keys, self.expandos[sort_attr][order].tolist())
        logger.info("stored %ix%i vectors in %s", len(keys), self.vector_size, name_of(fname))

    @classmethod
    def load_word2vec_format(
        cls,
        fname: Source,
        fvocab: Source | None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: Any = np.float32,
        no_header: bool = False,
    ) -> Any:
        """Read the word2vec tool's format, or GloVe's, which has no header. `limit` keeps the first rows."""
        if binary and no_header:
            raise NotImplementedError("a binary file cannot be read without its header")
        limit = whole_number("limit", limit, 0) if limit else None
        keys, vectors = read_vectors(
            fname,
            binary=binary,
            encoding=encoding,
            errors=unicode_errors,
            limit=limit,
            dtype=datatype,
            no_header=no_header,
        )
        loaded = cls._from_rows(keys, vectors)
        if fvocab is not None:
            counts = read_counts(fvocab, encoding, unicode_errors)
            if missing := [key for key in keys if key not in counts]:
                raise TypeError(f"{name_of(fvocab)} has no count for {len(missing)} words, such as {missing[0]!r}")
            loaded.expandos["count"] = np.array([counts[key] for key in keys], np.int64)
        loaded.add_lifecycle_event(
            "load_word2vec_format",
            msg=f"loaded {vectors.shape} from {name_of(fname)}",
            binary=binary,
            encoding=encoding,
        )
        return loaded

    def intersect_word2vec_format(
        self,
        fname: Source,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Take over a file's vectors for the words that both have, and scale their later updates by `lockf`."""
        other = KeyedVectors.load_word2vec_format(fname, None, binary, encoding, unicode_errors)
        rows = self._take_shared(other, real_number("lockf", lockf))
        self.add_lifecycle_event("intersect_word2vec_format", msg=f"merged {len(rows)} vectors from {name_of(fname)}")

    def _take_shared(self, other: Any, lock: float) -> list[int]:
        if other.vector_size != self.vector_size:
            raise ValueError(f"those vectors have size {other.vector_size}, and these {self.vector_size}")
        shared = [key for key in self.key_to_index if key in other.key_to_index]
        rows = [self.key_to_index[key] for key in shared]
        self._writable_vectors()[rows] = other.vectors[[other.key_to_index[key] for key in shared]]
        self._locks_for_each_word()[rows] = lock
        return rows
