"""The methods of `Word2Vec` that build and change its vocabulary."""

import copy
import functools
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from .. import _training as engine
from .._support import (
    also_accepts,
    check_workers,
    quoted,
    real_number,
    showing_progress,
    thread_count,
    whole_number,
)
from ..corpus import (
    Census,
    Corpus,
    IdCache,
    TrimRule,
    choose_corpus,
    count_and_prune,
    count_words,
)
from ._model import WordModel, whole_or_not_at_all
from ._outputs import MATRIX_NAMES, Outputs
from ._refitting import follow_new_words, refit_outputs
from ._settings import (
    check_settings,
)
from ._words import extend_words, replace_words, word_counts

logger = logging.getLogger(__name__)

NULL_WORD = "\0"
_COUNTING_METHODS = "scan_vocab", "prepare_vocab"


class VocabularyBuilder(WordModel):
    """Counts a corpus, chooses the words to keep, and gives them their first weights."""

    @also_accepts(sentences="corpus_iterable")
    def build_vocab(
        self,
        corpus_iterable: Corpus | None = None,
        corpus_file: Any = None,
        update: bool = False,
        progress_per: int = 10000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        **kwargs: Any,
    ) -> None:
        """Count the words of a corpus, and prepare the model for training.

        With ``update=True``, new words are added to the existing vocabulary. Other keyword arguments go to
        `prepare_vocab`.
        """
        with self.wv._store_guard.counting:
            if not kwargs.get("dry_run"):
                self.wv._store_guard.check_not_training()
            self._check_update(update, refresh=True)
            earlier_counts = {name: getattr(self, name) for name in self._raw_count_names}
            earlier_version = self.wv._keys_version
            try:
                is_plain = not (update or keep_raw_vocab or trim_rule or kwargs) and self._ignores_rare_words()
                scan = functools.partial(self._scan, min_count=self.min_count) if is_plain else self.scan_vocab
                totals = scan(corpus_iterable, corpus_file, progress_per=progress_per, trim_rule=trim_rule)
                self._adopt_counts(totals, update=update, keep_raw_vocab=keep_raw_vocab, trim_rule=trim_rule, **kwargs)
            except BaseException:
                if self.wv._keys_version == earlier_version:  # or else the interrupt came after the last step
                    vars(self).update(earlier_counts)
                raise

    def _ignores_rare_words(self) -> bool:
        """Return whether no setting or subclass could ask for a count below `min_count`, or for first-seen order."""
        methods = (getattr(getattr(self, name), "__func__", None) for name in _COUNTING_METHODS)
        are_own = list(methods) == [getattr(VocabularyBuilder, name) for name in _COUNTING_METHODS]
        return are_own and self._sorts_at_once() and not (self._trim_rule or self.remember_rare)

    def _sorts_at_once(self) -> bool:
        return bool(self.sorted_vocab) and not (self.null_word or self.wv._overrides("sort_by_descending_frequency"))

    @whole_or_not_at_all
    def _adopt_counts(self, totals: tuple[int, int], update: bool, **options: Any) -> None:
        self.prepare_vocab(update=update, **options)
        self.corpus_total_words, self.corpus_count = totals
        if not options.get("dry_run"):
            self.prepare_weights(update=update)

    @whole_or_not_at_all
    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Any, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Build the vocabulary from a mapping of words to counts, in place of a corpus."""
        self._check_update(update, refresh=True)
        counts = dict(word_freq)
        for word, count in counts.items():
            if type(count) is not int or not 0 <= count < 2**62:
                real_number(f"the count of {word!r}", count, 0, 2**62)
        self.raw_vocab = counts
        self.prepare_vocab(update=update, keep_raw_vocab=keep_raw_vocab, trim_rule=trim_rule)
        self.corpus_count = corpus_count or 0
        self.prepare_weights(update=update)

    @also_accepts(sentences="corpus_iterable")
    def scan_vocab(
        self,
        corpus_iterable: Corpus | None = None,
        corpus_file: Any = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        """Count a corpus into `raw_vocab`, and return its numbers of words and of sentences."""
        return self._scan(corpus_iterable, corpus_file, progress_per, trim_rule, workers)

    def _scan(
        self,
        corpus_iterable: Corpus | None,
        corpus_file: Any,
        progress_per: int,
        trim_rule: TrimRule | None,
        workers: int | None = None,
        min_count: float = 0,
    ) -> tuple[int, int]:
        check_settings(self)
        corpus = choose_corpus(corpus_iterable, corpus_file, 1, self._file_reader)
        progress_per = whole_number("progress_per", progress_per, 1)
        threads = thread_count(self.workers if workers is None else check_workers(workers))
        logger.info("collecting all words and their counts")
        cache = self._shared_cache(corpus_iterable, corpus_file)

        def count(sentences: Corpus) -> Census:
            if self.max_vocab_size:
                return count_and_prune(sentences, self.max_vocab_size, trim_rule or self._trim_rule, progress_per)
            unfilled = None if cache is None or cache.complete else cache
            return count_words(sentences, threads, progress_per, unfilled, min_count)

        with showing_progress(self._shows_progress):
            census = self._count(corpus, count)
        self.raw_vocab = census.counts
        return census.words, census.sentences

    @whole_or_not_at_all
    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: float | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """Turn `raw_vocab` into the vocabulary and its sampling tables, and return statistics of what was dropped.

        With ``dry_run=True``, this only returns the statistics.
        """
        check_settings(self)
        self._check_update(update)
        if self.raw_vocab is None:
            raise RuntimeError("there are no word counts to prepare; call scan_vocab first")
        min_count = self.min_count if min_count is None else min_count
        sample = self.sample if sample is None else real_number("sample", sample, 0)
        real_number("min_count", min_count)
        remembered = (update and self.remember_rare and self._rare_counts) or {}
        counts = engine.add_remembered(self.raw_vocab, remembered)
        floor = engine.effective_min_count(counts, min_count, self.max_final_vocab)
        retained = engine.retain(counts, floor, trim_rule or self._trim_rule)
        report = engine.trimming_report(counts, retained, sample)
        self.effective_min_count = floor
        if dry_run:
            return report

        self.sample = sample
        if update:
            extend_words(self.wv, counts, retained)
            self._set_keep_thresholds()
        else:
            self.min_count = min_count
            self._start_vocabulary(retained)
        if self.remember_rare or self._rare_counts:
            self._rare_counts = engine.rare_counts(counts, remembered, floor, self.wv.key_to_index, self.remember_rare)
        if self.negative:
            self.make_cum_table()
        if not update:
            self._output_layers = Outputs.made_for(self, self._output_layers.arrays())
        if not keep_raw_vocab:
            self.raw_vocab = defaultdict(int)
        self.add_lifecycle_event(
            "prepare_vocab",
            msg=f"effective_min_count={floor} retains {len(retained)} word types; "
            f"sample={sample} leaves about {report['downsample_total']} of their {report['retain_total']} words",
        )
        return report

    def _start_vocabulary(self, retained: Mapping[Any, int]) -> None:
        sorts = self._sorts_at_once()
        self._forget_weights()
        replace_words(self.wv, retained, self.vector_size, sorts)
        self._set_keep_thresholds()
        self.layer1_size, self._output_layers = self.vector_size * self._input_slots(), Outputs()
        if self.null_word:
            self.add_null_word()
        if self.sorted_vocab and not sorts:
            self.wv.sort_by_descending_frequency()
        if self.hs:
            self.create_binary_tree()

    def _set_keep_thresholds(self) -> None:
        self.wv.expandos["sample_int"] = engine.keep_thresholds(word_counts(self.wv), self.sample)

    def prepare_weights(self, update: bool = False) -> None:
        """Call `update_weights` if `update` is true, and `init_weights` otherwise."""
        if update:
            self.update_weights()
        else:
            self.init_weights()

    @whole_or_not_at_all
    def init_weights(self) -> None:
        """Give random vectors to the words that have none, and set the output weights to zero."""
        self.wv._store_guard.check_not_training()
        self._output_layers = self._output_layers.with_arrays(dict.fromkeys(MATRIX_NAMES))
        vars(self).pop("model_trimmed_post_training", None)
        if self._is_exact:
            self.wv.expandos.pop(engine.OUTPUT_BIAS, None)
        self.wv.resize_vectors(seed=self.seed)
        refit_outputs(self)

    @whole_or_not_at_all
    def update_weights(self) -> None:
        """Give weights to the new words. The others keep their weights."""
        self._check_update(True)
        self.wv.resize_vectors(seed=self.seed)
        refit_outputs(self)

    def add_null_word(self) -> None:
        """Add the key NUL, with the count 1."""
        with self.wv._store_guard.lock:
            if NULL_WORD not in self.wv.key_to_index:
                extend_words(self.wv, {NULL_WORD: 1}, {NULL_WORD: 1})

    def create_binary_tree(self) -> None:
        """Build the tree of the hierarchical softmax, and store each word's path as its "code" and "point"."""
        wv = self.wv
        with wv._store_guard.lock:
            vocabulary = engine.Vocabulary(wv.index_to_key, wv.key_to_index, {"count": word_counts(wv)})
            wv.expandos.update(engine.build_tree(vocabulary, self._tree_kind, self.seed).as_attributes())

    def make_cum_table(self, domain: int = engine.NOISE_DOMAIN) -> None:
        """Build `cum_table`, the cumulative distribution from which negative samples are drawn."""
        domain = whole_number("domain", domain, 1, 2**32 - 1)
        with self.wv._store_guard.lock:
            table = engine.cumulative_table(word_counts(self.wv), self.ns_exponent, domain)
            follow_new_words(self)
            self._output_layers = self._output_layers.with_arrays({"cum_table": table})

    @whole_or_not_at_all
    def reset_from(self, other_model: Any) -> None:
        """Copy another model's vocabulary, and start with fresh weights."""
        attributes = {attr: column.copy() for attr, column in other_model.wv.expandos.items()}
        keys = list(other_model.wv.index_to_key)
        self.wv = self.wv._blank(self.vector_size)
        replace_words(self.wv, dict.fromkeys(keys, 0), self.vector_size)
        self.wv.expandos.update(attributes)
        self._output_layers = Outputs.made_for(self, {"cum_table": copy.copy(other_model.cum_table)})
        self.corpus_count, self.corpus_total_words = other_model.corpus_count, other_model.corpus_total_words
        self.init_weights()

    def start_from(self, vectors: Any, freeze: Iterable[Any] | bool = False, add_words: bool = True) -> None:
        """Start from pretrained `KeyedVectors`, to fine-tune them. Call this between `build_vocab` and `train`.

        Training does not change the words in `freeze`, and ``freeze=True`` freezes all the pretrained words. Pretrained
        words that the model lacks are added to it, unless `add_words` is false. A FastText also takes the
        n-grams of FastText's vectors.
        """
        if self.wv.key_to_index and not self.wv._has_vectors:
            raise RuntimeError("the vocabulary has no vectors yet; call prepare_weights")
        if not hasattr(vectors, "key_to_index"):
            raise TypeError(f"start_from takes KeyedVectors, such as model.wv, not {quoted(vectors)}")
        if vectors.vector_size != self.wv.vector_size:
            raise ValueError(f"those vectors have size {vectors.vector_size}, and the model's {self.wv.vector_size}")
        taken = {key: row for key, row in vectors.key_to_index.items() if add_words or key in self.wv.key_to_index}
        frozen = (list(taken) if freeze else []) if isinstance(freeze, bool) else self.wv._as_keys(freeze)
        if unknown := [key for key in frozen if key not in taken and key not in self.wv.key_to_index]:
            raise KeyError(f"cannot freeze {unknown[0]!r}, which has no vector")
        weights = vectors.vectors[list(taken.values())]
        if not (is_finite := np.isfinite(weights).all(axis=1)).all():
            raise ValueError(f"the vector of {quoted(list(taken)[is_finite.argmin()])} holds NaN or infinity")
        self.wv._take_pretrained(vectors, list(taken), weights, dict.fromkeys(frozen, 0.0))

    @whole_or_not_at_all
    def remove_words(self, words: Iterable[Any]) -> None:
        """Remove words from the model. The other words keep their weights, and training can continue."""
        if 0 < len(self.wv._held_rows) == len(self.wv.key_to_index):
            refit_outputs(self)  # refuses a faulty model before any word is gone
        self.wv.remove_words(words)
        if self.wv._has_vectors:
            refit_outputs(self)

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Return a dict with an estimate of the bytes that each part of the model needs."""
        words = vocab_size or len(self.wv)
        report = report or {}
        report["vocab"] = words * (700 if self.hs else 500)
        report["vectors"] = words * self.vector_size * 4
        for name, is_used in (("syn1", self.hs), ("syn1neg", self.negative or self._is_exact)):
            if is_used:
                report[name] = report["vectors"] * self._input_slots()
        report["total"] = sum(report.values())
        return report

    def _check_update(self, update: bool, refresh: bool = False) -> None:
        """Check that an update is possible. With `refresh`, also check the output layers now, before a long count."""
        if update and not self.wv._has_vectors:
            raise RuntimeError("update=True needs an earlier vocabulary; first call build_vocab without it")
        if update and refresh:
            refit_outputs(self, compare_keys=True)

    def _shared_cache(self, corpus_iterable: Any, corpus_file: Any) -> IdCache | None:
        given = corpus_file if corpus_iterable is None else corpus_iterable
        return self._shared_read[1] if self._shared_read and self._shared_read[0] is given else None

    def _count(self, corpus: Corpus, count_words: Callable[[Corpus], Census]) -> Census:
        return count_words(corpus)

    def _forget_weights(self) -> None:
        """Called before the vocabulary is rebuilt, so that a subclass can drop its other vectors."""
