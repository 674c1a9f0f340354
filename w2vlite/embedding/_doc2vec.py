"""`Doc2Vec`: `Word2Vec` with a second table, whose keys are the tags of documents."""

import operator
import os
import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _training as engine
from .._native.vectors import MAX_DIMENSIONS
from .._support import (
    Source,
    alias_of,
    also_accepts,
    check_targets,
    check_workers,
    compression_of,
    is_stream,
    only_column,
    plain_value,
    quoted,
    thread_count,
    whole_number,
    writing,
)
from ..corpus import Census, Corpus, IdCache, TaggedLineDocument, TrimRule, as_tokens, window_sides
from ..formats import fields
from ..vectors import KeyedVectors, unitvec
from ._parts_38 import Doc2VecTrainables, lock_factors_of, part
from ._settings import as_gensim_rounds, learning_rate
from ._tags import TagCounts, add_tags, count_documents, tags_in
from ._word2vec import NULL_WORD, Word2Vec, all_or_nothing

_TAG_SEED_OFFSET = 7919  # gensim's, so that a tag does not start out equal to the word in the same row
_settings_of_inference = operator.attrgetter(
    *("sg", "hs", "negative", "ns_exponent", "sample", "window", "shrink_windows", "cbow_mean", "cbow_corrected"),
    *("dm_concat", "dm_tag_count", "kernel", "seed", "adaptive"),
)


class Doc2Vec(Word2Vec, saved_name="Doc2Vec"):
    """Learns a vector for each document, and infers vectors for new documents. The vectors are in `dv`.

    Arguments that are not listed here mean the same as in `Word2Vec`.

    Args:
        documents: A collection of `TaggedDocument`, or of other objects with `words` and `tags`. It must be possible
            to iterate over it more than once.
        corpus_file: In place of `documents`, a file with one document on each line, tagged with its line number.
        dm_mean: 1 averages the vectors of the tags and the context, and 0 sums them. It is the same as `cbow_mean`.
        dm: 1 predicts each word from the tags and its context (DM). 0 predicts it from each tag alone (DBOW).
        dbow_words: 1 makes DBOW train the word vectors too, by skip-gram. Otherwise they stay random.
        dm_concat: 1 makes DM concatenate the vectors of the tags and the context, which gives a much larger model.
        dm_tag_count: The number of tags in a concatenated input. If a document has fewer, they are repeated. If it
            has more, they take turns.
        dv: Your own `KeyedVectors` for the tags. Tags that it already has keep their vectors.
        dv_mapfile: The path of a .npy file in which to keep `dv.vectors`, instead of in memory.
        **kwargs: Any other arguments of `Word2Vec`, except `sg`, `null_word`, `softmax` and ``kernel="gensim"``.
    """

    __module__ = "w2vlite.models.doc2vec"  # the path that pickles name, so that this module is free to move
    _saved_fields = Word2Vec._saved_fields | fields("dv dbow_words dm_concat dm_tag_count _raw_tags")
    _unsaved_fields = (*Word2Vec._unsaved_fields, "_dv_mapfile", "_inferrer")
    _file_reader = TaggedLineDocument
    _raw_count_names = ("raw_vocab", "_raw_tags")
    _least_window = 0  # tags need no context

    _dv_mapfile: Any = None
    _raw_tags: tuple[Any, ...] | None = None  # `TagCounts` that have yet to get their rows
    _inferrer: tuple[Any, ...] = (None, (), None)  # the settings and the arrays that it was made for, and itself

    @also_accepts(size="vector_size", iter="epochs", docvecs="dv", docvecs_mapfile="dv_mapfile")
    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        corpus_file: str | os.PathLike[str] | None = None,
        vector_size: int = 100,
        dm_mean: int | None = None,
        dm: int = 1,
        dbow_words: int = 0,
        dm_concat: int = 0,
        dm_tag_count: int = 1,
        dv: KeyedVectors | None = None,
        dv_mapfile: str | os.PathLike[str] | None = None,
        comment: Any = None,
        trim_rule: TrimRule | None = None,
        callbacks: Iterable[Any] = (),
        window: int | tuple[int, int] = 5,
        epochs: int = 10,
        shrink_windows: bool = True,
        **kwargs: Any,
    ) -> None:
        if refused := kwargs.keys() & {"sentences", "sg", "null_word"}:
            raise TypeError(f"Doc2Vec takes no {refused.pop()}=; its own arguments are documents=, dm= and dm_concat=")
        if dm_mean is not None and kwargs.setdefault("cbow_mean", dm_mean) != dm_mean:
            raise ValueError("dm_mean is another name for cbow_mean; give only one of them")
        if not isinstance(dv, KeyedVectors | None):
            raise TypeError(f"dv must be w2vlite's KeyedVectors, not {quoted(dv)}")
        if dv_mapfile is not None and (is_stream(dv_mapfile) or compression_of(dv_mapfile)):
            raise ValueError(
                f"dv_mapfile must be the path of a local file that is not compressed, not {quoted(dv_mapfile)}"
            )
        if dv_mapfile is not None:
            check_targets([dv_mapfile], [corpus_file, getattr(documents, "source", None)])
        dm, self.dbow_words, self.dm_concat, self.dm_tag_count = map(
            as_gensim_rounds, (dm, dbow_words, dm_concat, dm_tag_count)
        )
        self.dv: KeyedVectors = self._vectors_class(as_gensim_rounds(vector_size)) if dv is None else dv
        self.dv.vectors_lockf = getattr(self.dv, "vectors_lockf", np.ones(1, np.float32))
        self._dv_mapfile = dv_mapfile
        super().__init__(
            documents,
            corpus_file,
            vector_size=vector_size,
            sg=1 - whole_number("dm", dm, 0, 1),
            null_word=self.dm_concat,
            comment=comment,
            trim_rule=trim_rule,
            callbacks=callbacks,
            window=window,
            epochs=epochs,
            shrink_windows=shrink_windows,
            **kwargs,
        )

    build_vocab = also_accepts(documents="corpus_iterable")(Word2Vec.build_vocab)

    @also_accepts(documents="corpus_iterable")
    def scan_vocab(  # type: ignore[override]
        self,
        corpus_iterable: Corpus | None = None,
        corpus_file: Any = None,
        progress_per: int = 100_000,
        trim_rule: TrimRule | None = None,
        **kwargs: Any,
    ) -> tuple[int, int]:
        """Count words and tags, with the arguments of `Word2Vec.scan_vocab`. Return (words, documents)."""
        return super().scan_vocab(corpus_iterable, corpus_file, progress_per, trim_rule=trim_rule, **kwargs)

    @also_accepts(documents="corpus_iterable")
    def train(  # type: ignore[override]
        self,
        corpus_iterable: Corpus | None = None,
        corpus_file: str | os.PathLike[str] | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        callbacks: Iterable[Any] = (),
        **kwargs: Any,
    ) -> tuple[int, int]:
        """Train on documents, with the arguments of `Word2Vec.train`. Pass any that are not named here by keyword."""
        corpus, totals, rates = (corpus_iterable, corpus_file), (total_examples, total_words), (start_alpha, end_alpha)
        return super().train(
            *corpus, *totals, epochs, *rates, word_count, queue_factor, report_delay, callbacks=callbacks, **kwargs
        )

    @property
    def dm(self) -> bool:
        """Whether the model is DM, the paper's "distributed memory"."""
        return not self.sg

    @property
    def dbow(self) -> bool:
        """Whether the model is DBOW, the paper's "distributed bag of words"."""
        return bool(self.sg)

    @property
    def _mode(self) -> str:
        """gensim's abbreviation."""
        if self.sg:
            return "dbow+w" if self.dbow_words else "dbow"
        return "dm/c" if self.dm_concat else "dm/m" if self.cbow_mean else "dm/s"

    def __str__(self) -> str:
        parts = {
            f'"{self.comment}"': self.comment,
            self._mode: True,
            f"d{self.dv.vector_size}": True,
            f"n{self.negative}": self.negative,
            "hs": self.hs,
            f"w{self.window}": self._mode != "dbow",
            f"mc{self.min_count}": self.min_count > 1,
            f"s{self.sample or 0:g}": self.sample,
            f"t{self.workers}": self.workers > 1,
        }
        return f"{type(self).__name__}<{','.join(part for part, is_shown in parts.items() if is_shown)}>"

    def __getitem__(self, tag: Any) -> np.ndarray:
        """Return the vector of a word or else of a tag, or a matrix for a list of them. An integer is a tag."""
        if not self.dv._key_table.is_one_key(tag):
            return np.vstack([self[each] for each in tag])
        return self.wv[tag] if tag in self.wv.key_to_index else self.dv[tag]

    def __contains__(self, tag: Any) -> bool:
        return tag in self.wv.key_to_index or tag in self.dv

    @also_accepts(steps="epochs")
    def infer_vector(
        self, doc_words: Any, alpha: float | None = None, min_alpha: float | None = None, epochs: int | None = None
    ) -> np.ndarray:
        """Infer a vector for a document. The model does not change, and the same tokens give the same vector.

        Args:
            doc_words: A list of tokens. If the model knows none of them, the result is all zeros.
            alpha: The initial learning rate, by default the model's.
            min_alpha: The final learning rate, by default the model's.
            epochs: The number of passes over the document, by default the model's.
        """
        return self.infer_vectors([doc_words], alpha, min_alpha, epochs, workers=1)[0]

    def infer_vectors(
        self,
        documents: Iterable[Any],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
        *,
        workers: int = -1,
    ) -> np.ndarray:
        """Infer vectors for many documents on all cores, and return them as the rows of a matrix.

        Each of the `documents` is a list of tokens or a `TaggedDocument`, and `workers` limits the number of threads.
        Each row is the same as the result of `infer_vector`, which explains the other arguments.
        """
        alpha = learning_rate("alpha", self.alpha if alpha is None else alpha)
        min_alpha = learning_rate("min_alpha", self.min_alpha if min_alpha is None else min_alpha)
        epochs = whole_number("epochs", epochs or self.epochs, 1, 2**31)
        threads = 1 if workers == 1 else thread_count(check_workers(workers))  # to count the cores would slow one call
        texts = map(_words_of, enumerate(only_column("documents", documents)))
        return self._current_inferrer().infer(texts, epochs, (alpha, min_alpha), threads)

    @also_accepts(steps="epochs")
    def similarity_unseen_docs(
        self,
        doc_words1: Any,
        doc_words2: Any,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> Any:
        """Return the cosine similarity of two token lists' inferred vectors. `infer_vector` explains the arguments."""
        first, second = (self.infer_vector(each, alpha, min_alpha, epochs) for each in (doc_words1, doc_words2))
        return np.dot(unitvec(first), unitvec(second))

    def _current_inferrer(self) -> engine.Inferrer:
        with self.wv._key_table.held():
            settings, sources, inferrer = self._inferrer
            has_same_weights = all(map(operator.is_, sources, self._sources_of_inferrer()))
            if has_same_weights and settings == _settings_of_inference(self):
                return inferrer
            self._check_has_objective()
            state = self._engine_state(with_tags=False) if self.wv._key_table.has_vectors else None
            if state is None or any(matrix is None for matrix in state.outputs.values()):
                raise RuntimeError("inference needs the words and the output weights of a trained model")
            inferrer = engine.Inferrer(state, self.seed or 0)
            if inferrer.shares_weights:
                self._inferrer = _settings_of_inference(self), self._sources_of_inferrer(), inferrer
            return inferrer

    def _sources_of_inferrer(self) -> tuple[Any, ...]:
        table, outputs = self.wv._key_table, self._output_weights
        return table.key_facts, table.vectors, outputs.noise, *map(outputs.matrices.get, ("syn1", "syn1neg"))

    def save_word2vec_format(
        self,
        fname: Source,
        doctag_vec: bool = False,
        word_vec: bool = True,
        prefix: str = "*dt_",
        fvocab: Source | None = None,
        binary: bool = False,
    ) -> None:
        """Save vectors in the word2vec format: first the words, and then the tags.

        Args:
            fname: The path, URL or open file to write to.
            doctag_vec: Whether to save the tags' vectors.
            word_vec: Whether to save the words' vectors.
            prefix: The text that is put before each tag, to tell it from a word.
            fvocab: A second file, for the words' counts.
            binary: Whether to write the binary format instead of text.
        """
        check_targets([fname, fvocab])
        total = len(self.wv._key_table.rows) * bool(word_vec) + len(self.dv._key_table.rows) * bool(doctag_vec)
        with writing(fname) as file:
            file.write(b"%d %d\n" % (total, self.wv.vector_size))
            if word_vec:
                self.wv.save_word2vec_format(file, fvocab, binary, write_header=False)
            if doctag_vec:
                self.dv.save_word2vec_format(
                    file, None, binary, write_header=False, prefix=prefix, sort_attr="doc_count"
                )

    def estimated_lookup_memory(self) -> int:
        """Estimate how many bytes the tags need without their vectors, with gensim's formula."""
        return 200 * self._expected_tags()

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Estimate the bytes of each part of the model, as `Word2Vec.estimate_memory` does, and of the tags too."""
        of_tags = {
            "doctag_lookup": self.estimated_lookup_memory(),
            "doctag_syn0": self._expected_tags() * self.vector_size * 4,
        }
        return super().estimate_memory(vocab_size, (report or {}) | of_tags)

    def _expected_tags(self) -> int:
        counts = TagCounts(*self._raw_tags) if self._raw_tags else None
        return max(len(self.dv), len(counts.is_used) + len(counts.names) if counts else 0)

    @all_or_nothing
    def init_weights(self) -> None:
        """Give random vectors to the words and the tags that have none, and set the output weights to zero."""
        self._give_tags_rows()
        super().init_weights()

    @all_or_nothing
    def update_weights(self) -> None:
        """Give weights to the new words and tags. The others keep their weights."""
        super().update_weights()
        self._give_tags_rows()

    @all_or_nothing
    def reset_from(self, other_model: Any) -> None:
        """Copy the words and the tags of `other_model`, and start with fresh weights."""
        self._start_tags(tuple(tags_in(other_model.dv)))
        super().reset_from(other_model)

    def _stores(self) -> dict[str, KeyedVectors]:
        return {"wv": self.wv, "dv": self.dv}

    def _count(self, corpus: Corpus, count_words: Callable[[Corpus], Census]) -> Census:
        census, tags = count_documents(corpus, count_words)
        self._raw_tags = tuple(tags)
        return census

    def _forget_weights(self) -> None:
        if self.wv._key_table.has_vectors:  # or else any vectors in `dv` are the user's
            self._start_tags(self._raw_tags or tuple(tags_in(self.dv)))

    def _start_tags(self, counts: tuple[Any, ...]) -> None:
        self.dv._key_table.start_again([], {}, self.vector_size)
        self.dv.vectors_lockf, self._raw_tags = np.ones(1, np.float32), counts

    def _give_tags_rows(self) -> None:
        if self._raw_tags:
            if not len(self.dv):
                self._start_tags(self._raw_tags)  # in case `vector_size` has been changed
            seed = None if self.seed is None else self.seed + _TAG_SEED_OFFSET
            add_tags(self.dv, TagCounts(*self._raw_tags), seed, self._initial_gain(), self._dv_mapfile)
            del self._raw_tags

    def _input_slots(self) -> int:
        return self.dm_tag_count + sum(window_sides(self.window, least=0)) if self._mode == "dm/c" else 1

    def _checked_settings(self) -> engine.Settings:
        settings = super()._checked_settings()
        if self._is_exact or self.kernel == "gensim":
            raise ValueError("documents cannot be trained with softmax=True or kernel='gensim'")
        self.dbow_words = whole_number("dbow_words", self.dbow_words, 0, 1)
        self.dm_concat = whole_number("dm_concat", self.dm_concat, 0, 1)
        self.dm_tag_count = whole_number("dm_tag_count", self.dm_tag_count, 1, MAX_DIMENSIONS)
        input_size = self._input_slots() * self.vector_size
        whole_number("(dm_tag_count + 2 * window) * vector_size", input_size, 1, MAX_DIMENSIONS)
        return settings

    def _complete_outputs(self) -> None:
        has_weights = any(matrix is not None for matrix in self._output_weights.matrices.values())
        if has_weights and self.wv.vector_size * self._input_slots() != self.layer1_size:
            raise ValueError("the size of an input cannot change after build_vocab; with dm_concat, nor can window")
        super()._complete_outputs()

    def _source(self, corpus: Corpus, cache: IdCache | None) -> engine.Source:
        if self._is_overridden("_do_train_job"):
            raise NotImplementedError(
                "Doc2Vec does not call a subclass's _do_train_job; for the loss, set compute_loss"
            )
        return engine.DocumentSource(corpus, cache)

    def _run_description(self) -> dict[str, Any]:
        tags = zlib.crc32(repr(list(self.dv.key_to_index)).encode())
        return super()._run_description() | {"documents": [self._mode, self.dm_tag_count, len(self.dv), tags]}

    def _engine_state(self, to_train: bool = False, with_tags: bool = True) -> engine.ModelState:
        """Return the model as the engine sees it. Inference needs no tags, so they can be left out."""
        state, dv = super()._engine_state(to_train), self.dv if with_tags else KeyedVectors(self.wv.vector_size)
        dv._key_table.check_rows()
        if dv.vector_size != self.wv.vector_size:
            raise ValueError(f"the tags' vectors have size {dv.vector_size}, and the words' {self.wv.vector_size}")
        mode = "dbow" if self.sg else "concatenation" if self.dm_concat else "dm"
        if mode == "concatenation" and NULL_WORD not in self.wv.key_to_index:
            raise ValueError("dm_concat=1 needs the null word; call add_null_word, and then update_weights")
        locks, null_row = engine.check_locks(getattr(dv, "vectors_lockf", 1)), self.wv.key_to_index.get(NULL_WORD, 0)
        tags = engine.Tags(
            mode, dv.vectors, dv._key_table.rows, dv._key_table.numbered, locks, self.dm_tag_count, null_row
        )
        return replace(state, settings=replace(state.settings, sg=self._mode == "dbow+w"), tags=tags)

    @all_or_nothing
    def _take_matrices(self, matrices: dict[str, np.ndarray]) -> None:
        super()._take_matrices(matrices)
        self.dv.vectors = matrices["tags"]

    # gensim 3.8's names

    docvecs = alias_of("dv")
    trainables = part("trainables", Doc2VecTrainables)
    vectors_docs_lockf = lock_factors_of("dv")

    def init_sims(self, replace: bool = False) -> None:
        """The same as ``model.dv.init_sims``."""
        self.dv.init_sims(replace)

    @all_or_nothing
    def delete_temporary_training_data(self, keep_doctags_vectors: bool = True, keep_inference: bool = True) -> None:
        """Free what is not to be kept, after which the model cannot be trained."""
        self._check_not_training()
        if not keep_inference:
            super().delete_temporary_training_data()
            vars(self).pop("_inferrer", None)
        if not keep_doctags_vectors:
            self.dv._key_table.start_again([], {}, self.dv.vector_size)
        self.model_trimmed_post_training = True


def _words_of(placed: tuple[int, Any]) -> list[Any]:
    place, document = placed
    if type(document) is not list:
        document = plain_value(getattr(document, "words", document) if hasattr(document, "tags") else document)
    if isinstance(document, str | bytes):
        raise TypeError(f"a document must be a list of tokens, not the string {quoted(document)}; try str.split")
    return as_tokens(document, place, "document", may_be_iterator=True)
