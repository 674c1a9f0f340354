"""`Word2Vec`: gensim's class, as a front that translates its attributes and methods for the engine."""

import contextlib
import copy
import functools
import logging
import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar, TypeVar, cast

import numpy as np

from .. import _training as engine
from .._support import (
    Source,
    all_or_nothing,
    also_accepts,
    check_workers,
    if_omitted,
    name_of,
    real_number,
    showing_progress,
    thread_count,
    whole_number,
)
from ..classic import find_database
from ..corpus import (
    Census,
    Corpus,
    IdCache,
    LineSentence,
    TrimRule,
    choose_corpus,
    count_and_prune,
    count_words,
    is_same_each_pass,
)
from ..formats import SaveLoad, fields, on_class_only
from ..vectors import KeyedVectors, argsort
from ._attributes import FixedSetting, OutputArray, Store
from ._callbacks import check_callbacks, watches_batches
from ._checkpoint import CHECKPOINT_SECONDS, choose_checkpoint
from ._outputs import ARRAY_NAMES, MATRIX_NAMES, Outputs
from ._refitting import follow_new_words, may_be_reordered, refit_outputs
from ._run import ModelRun
from ._settings import (
    ALPHA,
    as_gensim_rounds,
    check_can_train,
    check_has_objective,
    check_objective,
    check_settings,
    check_training_request,
    epochs_at_first_rate,
    is_switch,
    is_tree_kind,
    usual_alpha,
    warn_of_futile_corpus,
    warn_of_odd_settings,
)
from ._words import extend_words, replace_words, word_counts

logger = logging.getLogger(__name__)

Method = TypeVar("Method", bound=Callable[..., Any])

NULL_WORD = "\0"


def whole_or_not_at_all(method: Method) -> Method:
    """For a method of several steps, which subclasses may override: undo them all if one fails or is interrupted."""

    @functools.wraps(method)
    def call(model: "Word2Vec", *args: Any, **kwargs: Any) -> Any:
        def work() -> Any:
            if "lifecycle_events" in vars(model):  # the steps append to this list
                vars(model)["lifecycle_events"] = copy.copy(vars(model)["lifecycle_events"])
            return method(model, *args, **kwargs)

        with model.wv._store_guard.lock:
            stores = model._stores().values()
            return all_or_nothing(work, vars(model), *map(vars, stores), *(store.expandos for store in stores))

    return cast(Method, call)


@on_class_only
class Word2Vec(SaveLoad, saved_name="Word2Vec"):
    """Learns word vectors, which end up in `wv`. Given a corpus, it builds the vocabulary and trains at once.

    Args:
        sentences: A re-iterable of token lists, such as a list or a `TextsCorpus`.
        corpus_file: In its place, the path of a file with one sentence a line.
        vector_size: The number of dimensions; also spelled `size`.
        alpha: The first learning rate. It decays linearly to `min_alpha`.
        window: How many words on each side are context, or a pair (left, right).
        min_count: Rarer words are dropped.
        max_vocab_size: Bounds memory while counting, by pruning rare words along the way.
        sample: Words above this share of the corpus are thinned out; 0 turns that off.
        seed: With one worker, or with `deterministic`, the same seed gives the same bits.
        workers: The most threads to use, never more than there are cores; -1 for all cores.
        min_alpha: The last learning rate.
        sg: 1 for skip-gram, 0 for CBOW.
        hs: 1 for the hierarchical softmax.
        negative: Negative samples for each target; 0 turns negative sampling off.
        ns_exponent: Negative samples are drawn in proportion to their counts to this power.
        cbow_mean: 1 to average the context, 0 to sum it.
        hashfxn: Used by `seeded_vector` alone.
        epochs: Passes over the corpus; also spelled `iter`.
        null_word: 1 to add the key NUL.
        trim_rule: A function of (word, count, min_count) that returns one of `utils.RULE_*`.
        sorted_vocab: 1 to order words by falling count, 0 as first seen.
        batch_words: The learning rate steps down after this many words.
        compute_loss: Whether to add up the loss, for `history` and `get_latest_training_loss`.
        callbacks: Instances of `CallbackAny2Vec`.
        comment: Yours to use.
        max_final_vocab: Raises `min_count` until at most this many words stay.
        shrink_windows: Whether each word's window is drawn from 1 to `window`, to favour near words.
        kernel: "auto" for the fastest register tile that the processor runs; "blas"; or "gensim", which is as
            slow as gensim and reproduces its results.
        deterministic: Whether several workers give the same bits in every run too. They then train in rounds, which
            takes up to two fifths longer. The bits depend on `workers`, where -1 stands for 8, but not on the cores.
        cbow_corrected: Whether CBOW follows its true gradient. `alpha` then defaults to 0.075.
        softmax: Whether to train the exact softmax, with `hs` and `negative` set to 0. Each token then costs about
            6 * words * vector_size operations, so it is for vocabularies of some thousands.
        tree: The hierarchical softmax's: "huffman", "random" or "wordnet". Like `softmax`, it cannot be changed later.
        remember_rare: How many words below `min_count` keep their counts, for ``build_vocab(update=True)`` to add to.
            So a word that is rare in every update still gets in. Those seen longest ago are forgotten first.
        sentence_weights: As in `train`, like `checkpoint` and `checkpoint_every`.
        cache: Whether files and lists are read once and kept as ids, at four bytes a token.
        cache_dir: Where those ids go when they are large; by default, the system's temporary folder.
        progress: Whether counting and training show a bar, with their speed and the time left.
    """

    __module__ = "w2vlite.models.word2vec"  # the path that pickles name, so that this module is free to move
    _saved_fields = SaveLoad._saved_fields | fields(
        """
        vector_size layer1_size window shrink_windows sg cbow_mean cbow_corrected hs negative ns_exponent
        alpha min_alpha epochs batch_words seed workers kernel deterministic cache compute_loss hashfxn comment
        min_count effective_min_count max_vocab_size max_final_vocab sample sorted_vocab null_word
        wv raw_vocab corpus_count corpus_total_words model_trimmed_post_training
        random train_count total_train_time running_training_loss min_alpha_yet_reached history
        remember_rare _rare_counts _is_exact _tree_kind _unfinished_run
        """
    )
    # The objectives save their own fields. The rest belong to one process or one machine.
    _unsaved_fields: ClassVar[tuple[str, ...]] = (
        "_output_layers",
        "callbacks",
        "cache_dir",
        "stop_training",
        "_trim_rule",
        "_shared_read",
        "_shows_progress",
        "_has_begun_training",
    )

    wv: KeyedVectors = cast(Any, Store())
    syn1: Any = OutputArray()  # the weights of the hierarchical softmax
    syn1neg: Any = OutputArray()  # the output weights of negative sampling, or of the exact softmax
    cum_table: Any = OutputArray()
    softmax, tree = FixedSetting("_is_exact", is_switch), FixedSetting("_tree_kind", is_tree_kind)
    callbacks: Iterable[Any] = ()
    cache_dir: str | os.PathLike[str] | None = None
    stop_training = deterministic = False
    model_trimmed_post_training = False
    remember_rare = 0

    _vectors_class = KeyedVectors
    _has_tags = False
    _raw_count_names: ClassVar[tuple[str, ...]] = ("raw_vocab",)  # what `scan_vocab` sets
    _file_reader: ClassVar[Any] = LineSentence
    _new_runner: Callable[..., engine.ThreadRunner] = engine.ThreadRunner  # `compat` wraps it, for gensim's hooks
    _output_layers = Outputs()
    _is_exact, _tree_kind = False, "huffman"
    _trim_rule: TrimRule | None = None
    _rare_counts: dict[Any, int] | None = None
    _shows_progress = _has_begun_training = False
    _unfinished_run: Any = None  # in a checkpoint: the call that was being made, and how far it had come
    _shared_read: tuple[Any, IdCache] | None = None  # in the constructor: its corpus, and the ids that counting made

    @also_accepts(size="vector_size", iter="epochs")
    @if_omitted("alpha", usual_alpha)
    def __init__(
        self,
        sentences: Corpus | None = None,
        corpus_file: str | os.PathLike[str] | None = None,
        vector_size: int = 100,
        alpha: float = ALPHA,
        window: int | tuple[int, int] = 5,
        min_count: float = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int | None = 1,
        workers: int = 3,
        min_alpha: float = 1e-4,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[Any], int] = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = 10000,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
        comment: Any = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        kernel: str = "auto",
        deterministic: bool = False,
        cbow_corrected: bool = False,
        softmax: bool = False,
        tree: str = "huffman",
        remember_rare: int = 0,
        sentence_weights: Any = None,
        checkpoint: str | os.PathLike[str] | None = None,
        checkpoint_every: float = CHECKPOINT_SECONDS,
        cache: bool = True,
        cache_dir: str | os.PathLike[str] | None = None,
        progress: bool = False,
    ) -> None:
        sizes = vector_size, window, negative, workers, sg, hs, cbow_mean
        vector_size, window, negative, workers, sg, hs, cbow_mean = map(as_gensim_rounds, sizes)
        self.cbow_corrected, self.deterministic, self._shows_progress = cbow_corrected, deterministic, progress
        self._is_exact, self._tree_kind = check_objective(softmax, tree, hs)
        if self._is_exact:
            hs = negative = 0
        if tree == "wordnet":
            find_database(None)  # before hours of counting
        self.vector_size, self.window, self.shrink_windows = vector_size, window, shrink_windows
        self.sg, self.cbow_mean, self.hs, self.negative, self.ns_exponent = sg, cbow_mean, hs, negative, ns_exponent
        self.alpha, self.min_alpha, self.epochs, self.batch_words = alpha, min_alpha, epochs, batch_words
        self.min_count, self.max_vocab_size, self.max_final_vocab = min_count, max_vocab_size, max_final_vocab
        self.sample, self.sorted_vocab, self.null_word, self._trim_rule = sample, sorted_vocab, null_word, trim_rule
        self.seed, self.hashfxn, self.comment, self.remember_rare = seed, hashfxn, comment, remember_rare
        self.compute_loss, self.callbacks = compute_loss, check_callbacks(callbacks)
        self.workers, self.kernel, self.cache, self.cache_dir = workers, kernel, cache, cache_dir
        check_settings(self)
        if trim_rule is not None and not callable(trim_rule):
            raise TypeError(f"trim_rule must be a function of (word, count, min_count), not {trim_rule!r}")

        if not hasattr(self, "wv"):  # a subclass may have brought its own
            self.wv = self._vectors_class(self.vector_size)
        self.wv.vectors_lockf = np.ones(1, np.float32)
        self.raw_vocab: Any = None
        self.layer1_size = self.vector_size * self._input_slots()
        self.random = np.random.RandomState(self.seed)
        self.effective_min_count, self.min_alpha_yet_reached = min_count, self.alpha
        self.corpus_count = self.train_count = 0
        self.corpus_total_words: int | None = 0
        self.total_train_time = self.running_training_loss = 0.0
        self.history: list[dict[str, Any]] = []
        self._output_layers = Outputs.made_for(self, self._output_layers.arrays())
        options: dict[str, Any] = {}  # only those that were given, as a subclass's train may know none of them
        if sentence_weights is not None:
            options.update(sentence_weights=engine.check_sentence_weights(sentence_weights))
        if choose_checkpoint(checkpoint, checkpoint_every):
            options.update(checkpoint=checkpoint, checkpoint_every=checkpoint_every)
        if sentences is not None or corpus_file is not None:
            self._build_and_train(sentences, corpus_file, options)
        elif options:
            raise TypeError(f"{next(iter(options))}= goes with a corpus; without one, give it to train")
        self.add_lifecycle_event("created", params=str(self))

    def _build_and_train(self, sentences: Any, corpus_file: Any, options: dict[str, Any]) -> None:
        corpus = choose_corpus(sentences, corpus_file, 2, self._file_reader)
        check_training_request(self, self.epochs)
        with self._new_cache(corpus, self.callbacks) as cache:
            self._shared_read = (corpus_file if sentences is None else sentences, cache) if cache else None
            try:
                self.build_vocab(corpus_iterable=sentences, corpus_file=corpus_file, trim_rule=self._trim_rule)
                self.train(
                    corpus_iterable=sentences,
                    corpus_file=corpus_file,
                    total_examples=self.corpus_count,
                    total_words=self.corpus_total_words,
                    epochs=self.epochs,
                    start_alpha=self.alpha,
                    end_alpha=self.min_alpha,
                    compute_loss=self.compute_loss,
                    callbacks=self.callbacks,
                    **options,
                )
            finally:
                del self._shared_read

    @contextlib.contextmanager
    def _new_cache(self, corpus: Corpus, callbacks: Iterable[Any], wanted: bool = True) -> Iterator[IdCache | None]:
        if wanted and self.cache and is_same_each_pass(corpus, user_code_runs=bool(callbacks)):
            with contextlib.closing(IdCache(self.cache_dir)) as cache:
                yield cache
        else:
            yield None

    def __str__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.wv.vector_size}, alpha={self.alpha}>"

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
        """Count a corpus and make the model ready to train, from scratch or, with `update`, adding new words.

        Other keywords go to `prepare_vocab`.
        """
        with self.wv._store_guard.counting:
            if not kwargs.get("dry_run"):
                self.wv._store_guard.check_not_training()
            self._check_update(update, refresh=True)
            earlier_counts = {name: getattr(self, name) for name in self._raw_count_names}
            earlier_version = self.wv._keys_version
            try:
                totals = self.scan_vocab(corpus_iterable, corpus_file, progress_per=progress_per, trim_rule=trim_rule)
                self._adopt_counts(totals, update=update, keep_raw_vocab=keep_raw_vocab, trim_rule=trim_rule, **kwargs)
            except BaseException:
                if self.wv._keys_version == earlier_version:  # or else the interrupt came after the last step
                    vars(self).update(earlier_counts)
                raise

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
        """Like `build_vocab`, from counts that you already have."""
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
        """Count a corpus into `raw_vocab`, and return how many (words, sentences) it has."""
        check_settings(self)
        corpus = choose_corpus(corpus_iterable, corpus_file, 1, self._file_reader)
        progress_per = whole_number("progress_per", progress_per, 1)
        threads = thread_count(self.workers if workers is None else check_workers(workers))
        logger.info("collecting all words and their counts")
        cache = self._shared_cache(corpus_iterable, corpus_file)

        def count(sentences: Corpus) -> Census:
            if self.max_vocab_size:
                return count_and_prune(sentences, self.max_vocab_size, trim_rule or self._trim_rule, progress_per)
            return count_words(sentences, threads, progress_per, None if cache is None or cache.complete else cache)

        with showing_progress(self._shows_progress):
            census = self._count(corpus, count)
        self.raw_vocab = census.counts
        logger.info("collected %i word types from %i raw words and %i sentences", len(census.counts), *census[1:])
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
        """Turn `raw_vocab` into the vocabulary and its tables, and report the effect; with `dry_run`, only report."""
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
            msg=f"effective_min_count={floor} retains {len(retained)} word types and drops {report['drop_unique']}; "
            f"sample={sample} leaves about {report['downsample_total']} of their {report['retain_total']} words",
        )
        return report

    def _start_vocabulary(self, retained: Mapping[Any, int]) -> None:
        sorts = bool(self.sorted_vocab) and not (self.null_word or self.wv._overrides("sort_by_descending_frequency"))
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
        """`update_weights` if `update`, and otherwise `init_weights`."""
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
        """Give weights to the words that are new, and keep the others'."""
        self._check_update(True)
        self.wv.resize_vectors(seed=self.seed)
        refit_outputs(self)

    def add_null_word(self) -> None:
        """Add the key NUL, with the count 1."""
        with self.wv._store_guard.lock:
            if NULL_WORD not in self.wv.key_to_index:
                extend_words(self.wv, {NULL_WORD: 1}, {NULL_WORD: 1})

    def create_binary_tree(self) -> None:
        """Build the tree of the hierarchical softmax, into each word's "code" and "point"."""
        wv = self.wv
        with wv._store_guard.lock:
            vocabulary = engine.Vocabulary(wv.index_to_key, wv.key_to_index, {"count": word_counts(wv)})
            wv.expandos.update(engine.build_tree(vocabulary, self._tree_kind, self.seed).as_attributes())

    def make_cum_table(self, domain: int = engine.NOISE_DOMAIN) -> None:
        """Build `cum_table`, from which negative samples are drawn, from the counts."""
        domain = whole_number("domain", domain, 1, 2**32 - 1)
        with self.wv._store_guard.lock:
            table = engine.cumulative_table(word_counts(self.wv), self.ns_exponent, domain)
            follow_new_words(self)
            self._output_layers = self._output_layers.with_arrays({"cum_table": table})

    @whole_or_not_at_all
    def reset_from(self, other_model: Any) -> None:
        """Take over another model's vocabulary, with fresh weights."""
        attributes = {attr: column.copy() for attr, column in other_model.wv.expandos.items()}
        keys = list(other_model.wv.index_to_key)
        self.wv = self.wv._blank(self.vector_size)
        replace_words(self.wv, dict.fromkeys(keys, 0), self.vector_size)
        self.wv.expandos.update(attributes)
        self._output_layers = Outputs.made_for(self, {"cum_table": copy.copy(other_model.cum_table)})
        self.corpus_count, self.corpus_total_words = other_model.corpus_count, other_model.corpus_total_words
        self.init_weights()

    def start_from(self, vectors: Any, freeze: Iterable[Any] | bool = False, add_words: bool = True) -> None:
        """Take over any `KeyedVectors`, to fine-tune them. Call this between `build_vocab` and `train`.

        Training leaves the words in `freeze` as they are; True stands for all that were taken over. Words
        that the model lacks are added, unless `add_words` is false.
        """
        if self.wv.key_to_index and not self.wv._has_vectors:
            raise RuntimeError("the vocabulary has no vectors yet; call prepare_weights")
        if not hasattr(vectors, "key_to_index"):
            raise TypeError(f"start_from takes KeyedVectors, such as model.wv, not {vectors!r:.80}")
        if vectors.vector_size != self.wv.vector_size:
            raise ValueError(f"those vectors have size {vectors.vector_size}, and the model's {self.wv.vector_size}")
        taken = {key: row for key, row in vectors.key_to_index.items() if add_words or key in self.wv.key_to_index}
        frozen = (list(taken) if freeze else []) if isinstance(freeze, bool) else self.wv._as_keys(freeze)
        if unknown := [key for key in frozen if key not in taken and key not in self.wv.key_to_index]:
            raise KeyError(f"cannot freeze {unknown[0]!r}, which has no vector")
        self.wv._take_over(list(taken), vectors.vectors[list(taken.values())], dict.fromkeys(frozen, 0.0))

    @whole_or_not_at_all
    def remove_words(self, words: Iterable[Any]) -> None:
        """Forget these words. The others keep their vectors and output weights, and training can go on."""
        if 0 < len(self.wv._held_rows) == len(self.wv.key_to_index):
            refit_outputs(self)  # refuses a faulty model before any word is gone
        self.wv.remove_words(words)
        if self.wv._has_vectors:
            refit_outputs(self)

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Roughly how many bytes the model needs, by part."""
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
        """With `refresh`, also find any fault in the output layers now, and not after a long count."""
        if update and not self.wv._has_vectors:
            raise RuntimeError("update=True needs an earlier vocabulary; first call build_vocab without it")
        if update and refresh:
            refit_outputs(self, compare_keys=True)

    def _shared_cache(self, corpus_iterable: Any, corpus_file: Any) -> IdCache | None:
        given = corpus_file if corpus_iterable is None else corpus_iterable
        return self._shared_read[1] if self._shared_read and self._shared_read[0] is given else None

    @also_accepts(sentences="corpus_iterable")
    @if_omitted("compute_loss", lambda self, given: self.compute_loss)
    def train(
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
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
        *,
        sentence_weights: Any = None,
        checkpoint: str | os.PathLike[str] | None = None,
        checkpoint_every: float = CHECKPOINT_SECONDS,
        progress: bool | None = None,
        **kwargs: Any,
    ) -> tuple[int, int]:
        """Train on a corpus, and return how many words (survived sub-sampling, were read) in all epochs.

        The learning rate follows `total_examples`, the number of sentences, or else `total_words`. `epochs`,
        `start_alpha`, `end_alpha` and `compute_loss` replace the model's settings, and `callbacks` and `progress`
        stand in for the constructor's. `queue_factor` units of work wait for each thread, and progress is logged
        every `report_delay` seconds.

        `sentence_weights` has a number for each sentence, which scales its rate. The file `checkpoint` is saved
        after each epoch and every `checkpoint_every` seconds, and the same call resumes a run that it holds.
        """
        if kwargs:
            raise TypeError(f"train() got an unexpected keyword argument {next(iter(kwargs))!r}")
        settings = check_settings(self)
        if not self.train_count:
            warn_of_futile_corpus(self)
        check_can_train(self)
        corpus = choose_corpus(corpus_iterable, corpus_file, 1 if epochs in (None, 1) else 2, self._file_reader)
        epochs = check_training_request(self, epochs)
        held_epochs = 0 if corpus_file is None else epochs_at_first_rate(self, epochs, settings.planned_threads)
        schedule = engine.Schedule(epochs, total_examples, total_words, sentence_weights, held_epochs)
        if corpus_file is not None and total_words is None:
            raise ValueError("corpus_file needs total_words=, usually total_words=model.corpus_total_words")
        callbacks = check_callbacks(callbacks) or check_callbacks(self.callbacks)
        report_delay = real_number("report_delay", report_delay, 0)
        saver = choose_checkpoint(checkpoint, checkpoint_every)
        if self.kernel == "gensim":  # where 0 means not given
            start_alpha, end_alpha = start_alpha or None, end_alpha or None
        alpha = self.alpha if start_alpha is None else real_number("start_alpha", start_alpha, 0)
        min_alpha = self.min_alpha if end_alpha is None else real_number("end_alpha", end_alpha, 0)
        if word_count:
            logger.warning("word_count has no effect; to continue a schedule, pass start_alpha")

        shared = self._shared_cache(corpus_iterable, corpus_file)
        with (
            showing_progress(self._shows_progress if progress is None else progress),
            self._new_cache(corpus, callbacks, wanted=shared is None and (epochs > 1 or bool(saver))) as own,
        ):
            runner = self._new_runner(
                corpus=corpus,
                is_corpus_file=corpus_file is not None,
                cache=shared or own,
                schedule=schedule,
                queue_factor=whole_number("queue_factor", queue_factor, 0),
                by_batch=watches_batches(callbacks),
            )
            refit_outputs(self, compare_keys=may_be_reordered(self))
            self._trainable_state()  # refuses a faulty model before any of its settings is replaced
            self.alpha, self.min_alpha, self.epochs, self.compute_loss = alpha, min_alpha, epochs, compute_loss
            warn_of_odd_settings(self)
            run = ModelRun(self, callbacks)
            request = schedule.description() | {"corpus_file": held_epochs > 0}  # where it changes the rates
            if saver and runner.cache:
                request["text"] = runner.checksum(self._trainable_state())
            position = run.starting_position(saver, request)
            tokens = total_words or (self.corpus_total_words if total_examples == self.corpus_count else None)
            return engine.Driver(run, runner, position, epochs, tokens, saver, report_delay).run()

    def _engine_state(self, to_train: bool = False) -> engine.ModelState:
        """The model as the engine's plain values, which share its arrays. Only training needs any n-grams."""
        settings, wv = check_settings(self), self.wv
        with wv._store_guard.lock:
            refit_outputs(self)
            vocabulary = engine.Vocabulary(self._output_layers.keys, wv.key_to_index, wv.expandos)
            locks, objectives = engine.check_locks(getattr(wv, "vectors_lockf", 1)), self._output_layers.in_use(self)
            vectors, ngrams = wv._trained_weights() if to_train else (wv.vectors, None)
            return engine.ModelState(settings, vocabulary, vectors, locks, objectives, self.random, ngrams)

    def _trainable_state(self) -> engine.ModelState:
        """`_engine_state`, after replacing any matrix that C cannot train in place."""
        check_has_objective(self)
        with self.wv._store_guard.lock:
            state = self._engine_state(to_train=True)
            for name, matrix in (given := state.matrices()).items():
                if not matrix.flags.writeable:
                    raise ValueError(f"the weights are read-only ({name}); to train, load the model without mmap='r'")
            native = {name: engine.as_native(matrix) for name, matrix in given.items()}
            if all(native[name] is given[name] for name in given):
                return state
            self._take_matrices(native)
            return self._engine_state(to_train=True)

    def _take_matrices(self, matrices: dict[str, np.ndarray]) -> None:
        """Replace the vectors and the output weights with others for the same words."""
        change = self.wv._begin_weights(matrices)
        change.assign(self, _output_layers=self._output_layers.with_arrays(matrices)).commit()

    def _stores(self) -> dict[str, KeyedVectors]:
        return {"wv": self.wv}

    def _count(self, corpus: Corpus, count_words: Callable[[Corpus], Census]) -> Census:
        return count_words(corpus)

    def _announce_training(self) -> None:
        """Called as training starts. `compat` replaces it, for the summary of `w2vlite run`."""

    def _forget_weights(self) -> None:
        """Called before the words start again, for a model that has other vectors too."""

    def _input_slots(self) -> int:
        """How many vectors an input has side by side."""
        return 1

    def _state_for_words(self) -> engine.ModelState:
        if self._input_slots() > 1:
            raise NotImplementedError("with dm_concat=1, words can be predicted only together with a document's tags")
        return replace(self._engine_state(), settings=check_settings(self), tags=None)

    def score(
        self,
        sentences: Corpus,
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> np.ndarray:
        """The log-likelihood of each of the first `total_sentences` under the tree; needs ``hs=1``.

        Threads take `chunksize` sentences at a time. As in gensim, terms whose score is beyond 6 are left out.
        """
        if not self.wv.key_to_index:
            raise RuntimeError("you must first build vocabulary before scoring new data")
        if not self.hs or getattr(self, "syn1", None) is None:
            raise RuntimeError("score needs the hierarchical softmax; train the model with hs=1")
        return engine.score_sentences(
            self._state_for_words(),
            choose_corpus(sentences, None, passes=1),
            whole_number("total_sentences", total_sentences, 0),
            whole_number("chunksize", chunksize, 1),
            whole_number("queue_factor", queue_factor, 0),
            real_number("report_delay", report_delay, 0),
        )

    def predict_output_word(self, context_words_list: Iterable[Any], topn: int = 10) -> list[tuple[Any, Any]] | None:
        """The likeliest (word, probability) pairs amid these words, or None if none is known.

        The context's vectors are combined as in CBOW. With the exact or the hierarchical softmax alone, the
        probabilities are the model's own. With `negative` they are a softmax over its scores, as in gensim.
        """
        if getattr(self, "syn1neg" if self.negative or self._is_exact else "syn1", None) is None:
            raise RuntimeError("predict_output_word needs the output weights of a trained model")
        if isinstance(context_words_list, str):
            raise TypeError(f"the context must be a list of words, not the string {context_words_list!r:.60}")
        with self.wv._store_guard.lock:
            state, context = self._state_for_words(), self.wv[[word for word in context_words_list if word in self.wv]]
            state = replace(state, objectives=state.objectives or self._output_layers.objectives[:1])
            keys = self.wv.index_to_key
        if not len(context):
            logger.warning("no word of the context is in the vocabulary")
            return None
        probabilities = engine.word_probabilities(state, context)
        return [(keys[row], probabilities[row]) for row in argsort(probabilities, topn, reverse=True)]

    def get_latest_training_loss(self) -> float:
        """The loss so far in the current or last call of `train`, summed over its epochs; needs `compute_loss`."""
        return self.running_training_loss

    @classmethod
    def load(cls, fname: Source, mmap: str | None = None, *, rethrow: bool = False) -> Any:
        """Load a saved model. With ``mmap="r"`` its weights stay on disk, and it cannot be trained."""
        model = super().load(fname, mmap)
        if not isinstance(model, Word2Vec) or cls._saved_name not in ("Word2Vec", model._saved_name):
            kind = type(model).__name__
            raise AttributeError(f"{name_of(fname)} holds a {kind}, not a {cls._saved_name}; open it with {kind}.load")
        return model

    def _after_loading(self, name: str) -> None:
        super()._after_loading(name)
        if self._unfinished_run is not None:
            warnings.warn(
                f"{name} is the checkpoint of an unfinished run, with {self._unfinished_run[1]['epoch']} of "
                f"{self.epochs} epochs done; repeat the call or the command that made it, to finish the training",
                stacklevel=2,
            )

    def _while_saving(self) -> Any:
        return self.wv._store_guard.lock

    def _saved_state(self) -> dict[str, Any]:
        wv, outputs, pending = self.wv, self._output_layers, {}
        if (outputs.keys, outputs.sample, outputs.ns_exponent) != (wv.index_to_key, self.sample, self.ns_exponent):
            if 0 < len(wv._held_rows) == len(wv.key_to_index):
                refit_outputs(self, compare_keys=True)
            else:  # as with reserved rows, where the copy has to catch up later
                pending["_aligned_keys"] = outputs.keys
        return super()._saved_state() | {"cum_table": None} | self._output_layers.arrays() | pending

    def _restore(self, state: dict[str, Any]) -> None:
        if outputs := state.get("_output_layers"):  # from a subclass whose __getstate__ returns its __dict__
            state = state | outputs.arrays() | {"_aligned_keys": outputs.keys}
        arrays = {name: state[name] for name in ARRAY_NAMES if state.get(name) is not None}
        super()._restore(
            {name: value for name, value in state.items() if name not in (*arrays, "cum_table", "_aligned_keys")}
        )
        if "cum_table" not in arrays and self.negative and len(self.wv):  # gensim does not save it
            arrays["cum_table"] = engine.cumulative_table(word_counts(self.wv), self.ns_exponent)
        self._output_layers = Outputs.made_for(self, arrays, state.get("_aligned_keys"))

    def __getstate__(self) -> dict[str, Any]:
        return self._saved_state()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._restore(state)
