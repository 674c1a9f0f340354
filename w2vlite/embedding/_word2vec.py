"""`Word2Vec`: gensim's attributes and methods, translated for the table of words and for the training engine."""

import contextlib
import copy
import functools
import logging
import os
import sys
import threading
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, NoReturn, TypeVar, cast

import numpy as np

from .. import _training as engine
from .._support import (
    Computed,
    Source,
    alias_of,
    also_accepts,
    check_workers,
    error_of,
    if_omitted,
    in_order_of,
    name_of,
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
    LineSentence,
    TrimRule,
    choose_corpus,
    count_and_prune,
    count_words,
    is_same_each_pass,
    is_text,
)
from ..formats import SaveLoad, fields, on_class_only, upgrade
from ..vectors import KeyedVectors, argsort, pseudorandom_weak_vector
from ._counts import add_remembered, effective_min_count, rare_counts, retain, trimming_report
from ._output_weights import ARRAY_NAMES, OutputWeights
from ._parts_38 import Word2VecTrainables, Word2VecVocab, lock_factors_of, part
from ._settings import (
    ALPHA,
    CHECKPOINT_SECONDS,
    SETTING_NAMES,
    as_gensim_rounds,
    check_objective,
    check_settings,
    choose_checkpoint,
    engine_settings,
    is_switch,
    is_tree_kind,
    learning_rate,
    usual_alpha,
    warn_of_single_tokens,
)

logger = logging.getLogger(__name__)

Method = TypeVar("Method", bound=Callable[..., Any])

NULL_WORD = "\0"
_ROWS_LOOKED_AT = 1000  # to tell gensim's initial vectors from those of a subclass
_FIXED_SETTINGS = {"softmax": ("_is_exact", is_switch), "tree": ("_tree_kind", is_tree_kind)}
# A resumed run must have the same settings, and takes over the progress.
_RUN_SETTINGS = (
    *("sg", "hs", "negative", "ns_exponent", "cbow_mean", "cbow_corrected", "window", "shrink_windows", "sample"),
    *("vector_size", "alpha", "min_alpha", "epochs", "batch_words", "seed", "kernel", "compute_loss", "adaptive"),
)
_PROGRESS = ("random", "history", "min_alpha_yet_reached", "running_training_loss", "total_train_time")


def all_or_nothing(method: Method) -> Method:
    """Undo a method's changes if it fails or is interrupted. gensim's hooks make some methods take several steps."""

    @functools.wraps(method)
    def call(model: "Word2Vec", *args: Any, **kwargs: Any) -> Any:
        tables = [store._key_table for store in model._stores().values()]
        owners = [model, model._output_weights, *tables[1:]]
        return tables[0].all_or_nothing(lambda: method(model, *args, **kwargs), owners)

    return cast(Method, call)


def _output_matrix(name: str) -> Any:
    """Return the property for an output matrix. As in gensim, a model that lacks the matrix has no such attribute."""

    def read(model: "Word2Vec") -> Any:
        if name not in model._output_weights.matrices:
            raise AttributeError(f"{type(model).__name__!r} object has no attribute {name!r}")
        return model._output_weights.matrices[name]

    def assign(model: "Word2Vec", matrix: Any) -> None:
        if matrix is None or matrix is not model._output_weights.matrices.get(name):  # it is the same after ``*=``
            model._check_not_training()
            model._output_weights.assign(name, matrix)

    def delete(model: "Word2Vec") -> None:
        read(model)
        model._check_not_training()
        model._output_weights.drop([name])

    return property(read, assign, delete)


def _on_vectors(name: str) -> Any:
    def call(self: "Word2Vec", *args: Any, **kwargs: Any) -> Any:
        return getattr(self.wv, name)(*args, **kwargs)

    call.__name__, call.__doc__ = name, f"The same as ``model.wv.{name}``."
    return call


@on_class_only
class Word2Vec(SaveLoad, saved_name="Word2Vec"):
    """Learns word vectors, which are in `wv`. If you give it a corpus, it builds the vocabulary and trains at once.

    Args:
        sentences: A collection of token lists that can be iterated more than once, such as a list or a `TextsCorpus`.
        corpus_file: In place of `sentences`, the path of a file with one sentence on each line.
        vector_size: The number of dimensions. `size` is another name for it.
        alpha: The initial learning rate, 0.025 by default. It decays linearly to `min_alpha`.
        window: The number of context words on each side, or a pair (left, right).
        min_count: Words that occur fewer times than this are dropped.
        max_vocab_size: The most words to keep while counting. Beyond that the rarest are pruned, which bounds memory.
        sample: Words that make up more than this share of the corpus are sub-sampled. 0 turns sub-sampling off.
        seed: The random seed. With one worker, or with `deterministic`, the same seed gives identical vectors.
        workers: The number of threads, or -1 for all cores. No more threads run than there are cores.
        min_alpha: The final learning rate.
        sg: 1 trains skip-gram, and 0 trains CBOW.
        hs: 1 trains the hierarchical softmax.
        negative: The number of negative samples for each target word. 0 turns negative sampling off.
        ns_exponent: Negative samples are drawn in proportion to their counts raised to this power.
        cbow_mean: 1 averages the context vectors in CBOW, and 0 sums them.
        hashfxn: The hash function of `seeded_vector`. It has no effect on training.
        epochs: The number of passes over the corpus. `iter` is another name for it.
        null_word: 1 adds the NUL character to the vocabulary, as a word for padding.
        trim_rule: A function of (word, count, min_count) that decides whether a word is kept. It returns
            `utils.RULE_KEEP`, `utils.RULE_DISCARD` or `utils.RULE_DEFAULT`.
        sorted_vocab: 1 orders the words by descending count, and 0 keeps the order in which they were first seen.
        batch_words: The number of words in a batch. The learning rate is lowered after each batch.
        compute_loss: Whether to compute the loss, for `history` and `get_latest_training_loss`.
        callbacks: Instances of `CallbackAny2Vec`, which are called during training.
        comment: Any note of your own. It is saved with the model.
        max_final_vocab: The largest vocabulary that is allowed. `min_count` is raised until the words fit.
        shrink_windows: Whether the window is drawn at random from 1 to `window`, which favours near words.
        kernel: "auto" uses the fastest code for this processor. "blas" uses SciPy's BLAS. "gensim" reproduces
            gensim's results, and is as slow as gensim.
        deterministic: Whether several workers give identical vectors in every run, which is somewhat slower. The
            result depends on `workers`, where -1 stands for 8, but not on the number of cores.
        adaptive: Whether new rows that will seldom be trained take longer steps than `alpha`, and start from longer
            vectors. That gives better vectors, above all from little data. False gives word2vec's plain steps.
        cbow_corrected: Whether CBOW uses its true gradient, which word2vec does not. `alpha` then defaults to 0.075.
        softmax: Whether to train the exact softmax, in place of `hs` and `negative`. Each token then costs about
            6 * words * vector_size operations, so it suits vocabularies of a few thousand words.
        tree: The tree of the hierarchical softmax: "huffman", "random" or "wordnet". Like `softmax`, it cannot be
            changed later.
        remember_rare: How many words below `min_count` keep their counts. ``build_vocab(update=True)`` adds to
            those, so a word that is rare in every update can still get in. The least recently seen go first.
        sentence_weights: A number for each sentence, which scales its learning rate.
        checkpoint: A file in which training saves its progress. Repeat the call to resume from it.
        checkpoint_every: The number of seconds between checkpoints, 300 by default. One is also saved after each epoch.
        cache: Whether files and lists are read only once, and kept as word ids at four bytes for each token.
        cache_dir: The folder for those ids when they are large. The default is the system's temporary folder.
        progress: Whether to show a progress bar, with the speed and the time left.
    """

    __module__ = "w2vlite.models.word2vec"  # the path that pickles name, so that this module is free to move
    _saved_fields = SaveLoad._saved_fields | fields(
        """
        vector_size layer1_size window shrink_windows sg cbow_mean cbow_corrected hs negative ns_exponent
        alpha min_alpha epochs batch_words seed workers kernel deterministic adaptive cache compute_loss hashfxn comment
        min_count effective_min_count max_vocab_size max_final_vocab sample sorted_vocab null_word
        wv raw_vocab corpus_count corpus_total_words model_trimmed_post_training
        random train_count total_train_time running_training_loss min_alpha_yet_reached history
        remember_rare _rare_counts _is_exact _tree_kind _unfinished_run _finished_run syn1 syn1neg cum_table
        """
    )
    # The output weights are saved as arrays. The rest belong to one process or one machine.
    _unsaved_fields: ClassVar[tuple[str, ...]] = (
        "_output_weights",
        "callbacks",
        "cache_dir",
        "stop_training",
        "_trim_rule",
        "_shared_read",
        "_shows_progress",
        "_has_begun_training",
    )

    syn1: Any = _output_matrix("syn1")  # the weights of the hierarchical softmax
    syn1neg: Any = _output_matrix("syn1neg")  # the output weights of negative sampling, or of the exact softmax
    softmax: Any = Computed(lambda model: model._is_exact)
    tree: Any = Computed(lambda model: model._tree_kind)

    # Defaults, for files that lack these attributes
    callbacks: Iterable[Any] = ()
    cache_dir: str | os.PathLike[str] | None = None
    stop_training = deterministic = adaptive = model_trimmed_post_training = False
    remember_rare = 0
    _is_exact, _tree_kind = False, "huffman"
    _trim_rule: TrimRule | None = None
    _rare_counts: dict[Any, int] | None = None
    _shows_progress = _has_begun_training = False
    _unfinished_run: Any = None
    _finished_run: Any = None
    _shared_read: tuple[Any, IdCache] | None = None  # in the constructor: its corpus, and the ids that counting made

    # What the other kinds of model replace
    _vectors_class: ClassVar[Any] = KeyedVectors
    _file_reader: ClassVar[Any] = LineSentence
    _raw_count_names: ClassVar[tuple[str, ...]] = ("raw_vocab",)  # what `scan_vocab` sets
    _least_window: ClassVar[int] = 1
    _is_adaptive_by_default: ClassVar[bool] = True

    @also_accepts(size="vector_size", iter="epochs")
    @if_omitted("alpha", usual_alpha)
    @if_omitted("adaptive", lambda self, _: self._is_adaptive_by_default)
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
        adaptive: bool = True,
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
        self.adaptive = adaptive
        self._is_exact, self._tree_kind = check_objective(softmax, tree, hs)
        if self._is_exact:
            hs = negative = 0
        if tree == "wordnet":
            from ..classic import find_database  # only here, as that package is slow to import

            find_database(None)  # before hours of counting
        self.vector_size, self.window, self.shrink_windows = vector_size, window, shrink_windows
        self.sg, self.cbow_mean, self.hs, self.negative, self.ns_exponent = sg, cbow_mean, hs, negative, ns_exponent
        self.alpha, self.min_alpha, self.epochs, self.batch_words = alpha, min_alpha, epochs, batch_words
        self.min_count, self.max_vocab_size, self.max_final_vocab = min_count, max_vocab_size, max_final_vocab
        self.sample, self.sorted_vocab, self.null_word, self._trim_rule = sample, sorted_vocab, null_word, trim_rule
        self.seed, self.hashfxn, self.comment, self.remember_rare = seed, hashfxn, comment, remember_rare
        self.compute_loss, self.callbacks = compute_loss, engine.check_callbacks(callbacks)
        self.workers, self.kernel, self.cache, self.cache_dir = workers, kernel, cache, cache_dir
        self._checked_settings()
        if trim_rule is not None and not callable(trim_rule):
            raise TypeError(f"trim_rule must be a function of (word, count, min_count), not {quoted(trim_rule)}")

        if not hasattr(self, "wv"):  # a subclass may have brought its own
            self.wv: KeyedVectors = self._vectors_class(self.vector_size)
        self.wv.vectors_lockf = np.ones(1, np.float32)
        self.raw_vocab: Any = None
        self.layer1_size = self.vector_size * self._input_slots()
        self.random = np.random.RandomState(self.seed)
        self.effective_min_count, self.min_alpha_yet_reached = min_count, self.alpha
        self.corpus_count = self.train_count = 0
        self.corpus_total_words: Any = 0
        self.total_train_time = self.running_training_loss = 0.0
        self.history: list[dict[str, Any]] = []
        options: dict[str, Any] = {}  # only those that were given, as a subclass's train may know none of them
        if sentence_weights is not None:
            weights = in_order_of("weights", sentence_weights, sentences)
            options.update(sentence_weights=engine.check_sentence_weights(weights))
        if choose_checkpoint(checkpoint, checkpoint_every):
            options.update(checkpoint=checkpoint, checkpoint_every=checkpoint_every)
        if sentences is not None or corpus_file is not None:
            self._build_and_train(sentences, corpus_file, options)
        elif options:
            raise TypeError(f"{next(iter(options))}= goes with a corpus; without one, give it to train")
        self.add_lifecycle_event("created", params=str(self))

    def _build_and_train(self, sentences: Any, corpus_file: Any, options: dict[str, Any]) -> None:
        corpus = choose_corpus(sentences, corpus_file, 2, self._file_reader)
        self._checked_epochs(self.epochs)
        # Even where the epochs cannot use the ids from counting, a checkpoint can take its checksum from them.
        is_reused = "checkpoint" in options or is_same_each_pass(corpus, bool(self.callbacks))
        with self._new_cache(corpus, is_reused) as cache:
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

    def _new_cache(self, corpus: Corpus, is_reused: bool) -> contextlib.AbstractContextManager[IdCache | None]:
        is_cached = is_reused and self.cache and is_text(corpus)
        return contextlib.closing(IdCache(self.cache_dir)) if is_cached else contextlib.nullcontext()

    def __str__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.wv.vector_size}, alpha={self.alpha}>"

    # The table of words, and the output weights that are attached to it

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _FIXED_SETTINGS and "alpha" in vars(self):
            field, is_setting = _FIXED_SETTINGS[name]  # any other value is a program's own attribute of that name
            if is_setting(value) and value != getattr(self, field):
                message = f"{name} cannot be changed; make a new model with {name}={value!r}"
                raise error_of(message, AttributeError, ValueError)
        if name in ("wv", "dv") and value is not vars(self).get(name):
            self._check_not_training()
            if name == "wv" and vars(self).keys() & {"wv", "_output_weights"}:
                self._replace_wv(value)
        super().__setattr__(name, value)

    def _replace_wv(self, wv: Any) -> None:
        followed, earlier = wv if isinstance(wv, KeyedVectors) else KeyedVectors(0), vars(self).get("wv")
        table = (earlier if isinstance(earlier, KeyedVectors) else followed)._key_table
        with table.held():
            outputs = self._output_weights.attached_to(followed, table.keys, table.columns())
            vars(self).update(wv=wv, _output_weights=outputs)

    @functools.cached_property
    def _output_weights(self) -> OutputWeights:
        """Made on first use, from any arrays that loading or a subclass's `__setstate__` left in `__dict__`."""
        upgrade(self._saved_name, vars(self))
        earlier_keys = vars(self).pop("_aligned_keys", None)  # if the output weights had yet to follow the words
        self._start_outputs({name: vars(self).pop(name) for name in ARRAY_NAMES if name in vars(self)})
        if earlier_keys is not None and isinstance(self.wv, KeyedVectors):
            return self._output_weights.attached_to(self.wv, earlier_keys, {})
        return self._output_weights

    def _start_outputs(self, arrays: Mapping[str, Any]) -> None:
        settings = (getattr(self, name, None) for name in ("seed", "sample", "ns_exponent"))
        outputs = OutputWeights(arrays, self._tree_kind, *settings)
        if isinstance(wv := vars(self).get("wv"), KeyedVectors):
            outputs.follow(wv, replaced=vars(self).get("_output_weights"))
        vars(self)["_output_weights"] = outputs

    @property
    def cum_table(self) -> Any:
        """The cumulative distribution from which negative samples are drawn, or None."""
        outputs, wv = self._output_weights, vars(self).get("wv")
        if outputs.noise is None:
            return None
        if isinstance(wv, KeyedVectors) and outputs.ns_exponent != self.ns_exponent:
            return engine.cumulative_table(wv._key_table.counts(), self.ns_exponent)
        outputs.noise.is_shared = True
        return outputs.noise.table

    @cum_table.setter
    def cum_table(self, table: Any) -> None:
        self._output_weights.set_noise(table, getattr(self, "ns_exponent", None), is_shared=True)

    @cum_table.deleter
    def cum_table(self) -> None:
        self.cum_table = None

    def _stores(self) -> dict[str, KeyedVectors]:
        return {"wv": self.wv}

    def _input_slots(self) -> int:
        """Return how many vectors an input has side by side."""
        return 1

    def _check_not_training(self) -> None:
        if isinstance(wv := vars(self).get("wv"), KeyedVectors):
            wv._key_table.check_not_training()

    def _objectives(self) -> list[str]:
        """Return the names of the output matrices that the settings train."""
        return ["syn1"] * bool(self.hs) + ["syn1neg"] * bool(self.negative or self._is_exact)

    def _complete_outputs(self) -> None:
        """Check the weights, and make any output matrix or table that the settings need and the model lacks."""
        table, outputs = self.wv._key_table, self._output_weights
        with table.held():
            table.check_rows()
            if len(table.key_to_index) < len(table):
                raise ValueError("model.wv has reserved rows that are still empty; fill them with add_vector")
            if not self.model_trimmed_post_training:
                dims, names = table.vector_size * self._input_slots(), self._objectives()
                outputs.update_tables(table, self.sample, self.ns_exponent, needs_noise="syn1neg" in names)
                outputs.complete(table, names, dims, self.layer1_size, has_bias=self._is_exact)
                vars(self).update(vector_size=table.vector_size, layer1_size=dims)

    def _engine_state(self, to_train: bool = False) -> engine.ModelState:
        """Return the model as the engine's plain values, which share its arrays. Only training needs any n-grams."""
        settings, table = self._checked_settings(), self.wv._key_table
        with table.held():
            self._complete_outputs()
            identity = table.key_facts.setdefault("identity", object())
            least_kept = engine.LEAST_KEPT * settings.adaptive
            vocabulary = engine.Vocabulary(table.index_to_key, table.key_to_index, table.expandos, identity, least_kept)
            locks = engine.check_locks(getattr(table, "vectors_lockf", 1))
            vectors, ngrams = self.wv._trained_weights() if to_train else (self.wv.vectors, None)
            outputs: Any = {name: self._output_weights.matrices.get(name) for name in self._objectives()}
            noise = self._output_weights.noise if self.negative else None
            return engine.ModelState(settings, vocabulary, vectors, locks, outputs, noise, self.random, ngrams)

    def _trainable_state(self) -> engine.ModelState:
        """Return `_engine_state`, after replacing any matrix that C cannot train in place."""
        self._check_has_objective()
        with self.wv._key_table.held():
            state = self._engine_state(to_train=True)
            if state.noise:
                state.noise.native()  # which checks a table from the user
            for name, matrix in (given := state.matrices()).items():
                if not matrix.flags.writeable:
                    raise ValueError(f"the weights are read-only ({name}); to train, load the model without mmap='r'")
            native = {name: engine.as_native(matrix) for name, matrix in given.items()}
            if all(native[name] is given[name] for name in given):
                return state
            self._take_matrices(native)
            return self._engine_state(to_train=True)

    @all_or_nothing
    def _take_matrices(self, matrices: dict[str, np.ndarray]) -> None:
        """Replace the vectors and the output weights with others for the same words."""
        self.wv._replace_weights(matrices)
        for name in self._objectives():
            self._output_weights.assign(name, matrices[name])

    # The vocabulary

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

        Args:
            corpus_iterable: The sentences, as lists of tokens.
            corpus_file: In place of `corpus_iterable`, the path of a file with one sentence on each line.
            update: Whether to add the new words to the existing vocabulary, instead of replacing it.
            progress_per: The number of sentences between progress messages in the log.
            keep_raw_vocab: Whether to keep the counts of all words, even of those that are dropped, in `raw_vocab`.
            trim_rule: A rule that decides which words are kept, in place of the constructor's.
            **kwargs: Further arguments of `prepare_vocab`.
        """
        with self.wv._key_table.counting():
            if not kwargs.get("dry_run"):
                self.wv._key_table.check_not_training()
            self._check_update(update, checks_outputs=True)
            earlier_counts = {name: getattr(self, name) for name in self._raw_count_names}
            earlier_keys = self.wv.index_to_key
            try:
                is_plain = not (update or keep_raw_vocab or trim_rule or kwargs) and self._ignores_rare_words()
                scan = functools.partial(self._scan, min_count=self.min_count) if is_plain else self.scan_vocab
                totals = scan(corpus_iterable, corpus_file, progress_per=progress_per, trim_rule=trim_rule)
                self._adopt_counts(totals, update=update, keep_raw_vocab=keep_raw_vocab, trim_rule=trim_rule, **kwargs)
            except BaseException:
                if self.wv.index_to_key is earlier_keys:  # or else the interrupt came after the last step
                    vars(self).update(earlier_counts)
                raise

    def _ignores_rare_words(self) -> bool:
        """Return whether no setting or subclass could ask for a count below `min_count`, or for first-seen order."""
        is_subclassed = self._is_overridden("scan_vocab") or self._is_overridden("prepare_vocab")
        return self._sorts_at_once() and not (is_subclassed or self._trim_rule or self.remember_rare)

    def _sorts_at_once(self) -> bool:
        return bool(self.sorted_vocab) and not (self.null_word or self.wv._overrides("sort_by_descending_frequency"))

    @all_or_nothing
    def _adopt_counts(self, totals: tuple[int, int], update: bool, **options: Any) -> None:
        self.prepare_vocab(update=update, **options)
        self.corpus_total_words, self.corpus_count = totals
        if not options.get("dry_run"):
            self.prepare_weights(update=update)

    @all_or_nothing
    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Any, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Build the vocabulary from `word_freq`, a mapping of words to counts, in place of a corpus.

        `corpus_count` is the corpus's number of sentences. The other arguments are those of `build_vocab`.
        """
        self._check_update(update, checks_outputs=True)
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
        """Count a corpus into `raw_vocab`, and return its numbers of words and of sentences.

        `workers` is the number of threads, by default the model's. The other arguments are those of `build_vocab`.
        """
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
        self._checked_settings()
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

    @all_or_nothing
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

        `min_count` and `sample` are used in place of the model's settings. With ``dry_run=True``, this only returns
        the statistics. The other arguments are those of `build_vocab`.
        """
        self._checked_settings()
        self._check_update(update)
        if self.raw_vocab is None:
            raise RuntimeError("there are no word counts to prepare; call scan_vocab first")
        min_count = self.min_count if min_count is None else min_count
        sample = self.sample if sample is None else real_number("sample", sample, 0)
        real_number("min_count", min_count)
        remembered = (update and self.remember_rare and self._rare_counts) or {}
        counts = add_remembered(self.raw_vocab, remembered)
        floor = effective_min_count(counts, min_count, self.max_final_vocab)
        retained = retain(counts, floor, trim_rule or self._trim_rule)
        report = trimming_report(counts, retained, sample)
        self.effective_min_count = floor
        if dry_run:
            return report

        self.sample = sample
        if update:
            self.wv._key_table.add_counts(counts, retained)
            self._set_keep_thresholds()
        else:
            self.min_count = min_count
            self._start_vocabulary(retained)
        if self.remember_rare or self._rare_counts:
            self._rare_counts = rare_counts(counts, remembered, floor, self.wv.key_to_index, self.remember_rare)
        if self.negative:
            self.make_cum_table()
        if not keep_raw_vocab:
            self.raw_vocab = defaultdict(int)
        self.add_lifecycle_event(
            "prepare_vocab",
            msg=f"effective_min_count={floor} retains {len(retained)} word types; "
            f"sample={sample} leaves about {report['downsample_total']} of their {report['retain_total']} words",
        )
        return report

    def _start_vocabulary(self, retained: Mapping[Any, int]) -> None:
        sorts, counts = self._sorts_at_once(), np.fromiter(retained.values(), np.int64, len(retained))
        order = np.argsort(counts, kind="stable")[::-1] if sorts else np.arange(len(counts))
        self._forget_weights()
        self._start_outputs({})
        words = np.fromiter(retained, object, len(retained))[order].tolist()
        self.wv._key_table.start_again(words, {"count": counts[order]}, self.vector_size)
        self._set_keep_thresholds()
        self.layer1_size = self.vector_size * self._input_slots()
        if self.null_word:
            self.add_null_word()
        if self.sorted_vocab and not sorts:
            self.wv.sort_by_descending_frequency()
        self._output_weights.sample = self.sample  # as in gensim, the null word stays without a threshold
        if self.hs:
            self.create_binary_tree()

    def _set_keep_thresholds(self) -> None:
        table = self.wv._key_table
        table.set_columns({"sample_int": engine.keep_thresholds(table.counts(), self.sample)})
        self._output_weights.sample = self.sample

    def prepare_weights(self, update: bool = False) -> None:
        """Call `update_weights` if `update` is true, and `init_weights` otherwise."""
        if update:
            self.update_weights()
        else:
            self.init_weights()

    @all_or_nothing
    def init_weights(self) -> None:
        """Give random vectors to the words that have none, and set the output weights to zero."""
        self.wv._key_table.check_not_training()
        self._output_weights.drop()
        vars(self).pop("model_trimmed_post_training", None)
        self.wv.expandos = {name: each for name, each in self.wv.expandos.items() if name != engine.OUTPUT_BIAS}
        self._start_new_vectors()
        self._complete_outputs()

    @all_or_nothing
    def update_weights(self) -> None:
        """Give weights to the new words. The others keep their weights."""
        self._check_update(True)
        self._start_new_vectors()
        self._complete_outputs()

    def _start_new_vectors(self) -> None:
        table = self.wv._key_table
        earlier, lacked_ngrams = len(table.any_matrix), table.vectors_ngrams is None
        self.wv.resize_vectors(seed=self.seed)
        if (gain := self._initial_gain()) == 1:
            return
        has_new_ngrams = lacked_ngrams and not earlier and table.vectors_ngrams is not None
        for new in (table.any_matrix[earlier:], *[table.vectors_ngrams] * has_new_ngrams):
            if new.size and new[:_ROWS_LOOKED_AT].max() * new.shape[1] <= 1:  # or else a subclass has chosen its own
                new *= gain

    def _initial_gain(self) -> float:
        is_adaptive = self._checked_settings().adaptive
        return engine.initial_gain(self.wv.vector_size, self.wv._key_table.counts()) if is_adaptive else 1

    def add_null_word(self) -> None:
        """Add the key NUL, with the count 1."""
        if NULL_WORD not in self.wv.key_to_index:
            self.wv._key_table.add_counts({NULL_WORD: 1}, [NULL_WORD])

    def create_binary_tree(self) -> None:
        """Build the tree of the hierarchical softmax, and store each word's path as its "code" and "point"."""
        table = self.wv._key_table
        with table.held():
            tree = engine.build_tree(table.index_to_key, table.counts(), self._tree_kind, self.seed)
            table.set_columns(tree.as_attributes())

    def make_cum_table(self, domain: int = engine.NOISE_DOMAIN) -> None:
        """Build `cum_table`, the cumulative distribution of negative samples, scaled to end at `domain`."""
        domain = whole_number("domain", domain, 1, 2**32 - 1)
        with self.wv._key_table.held():
            table = engine.cumulative_table(self.wv._key_table.counts(), self.ns_exponent, domain)
            self._output_weights.set_noise(table, self.ns_exponent)

    @all_or_nothing
    def reset_from(self, other_model: Any) -> None:
        """Copy the vocabulary of `other_model`, and start with fresh weights."""
        attributes = {attr: column.copy() for attr, column in other_model.wv.expandos.items()}
        wv, cum_table = self.wv._blank(self.vector_size), copy.copy(other_model.cum_table)
        wv._key_table.start_again(list(other_model.wv.index_to_key), attributes, self.vector_size)
        self.wv._key_table.check_not_training()
        vars(self)["wv"] = wv
        self._start_outputs({"cum_table": cum_table})
        self.corpus_count, self.corpus_total_words = other_model.corpus_count, other_model.corpus_total_words
        self.init_weights()

    def start_from(self, vectors: Any, freeze: Iterable[Any] | bool = False, add_words: bool = True) -> None:
        """Start from pretrained `KeyedVectors`, to fine-tune them. Call this between `build_vocab` and `train`.

        Args:
            vectors: The pretrained vectors. If they and the model are FastText's, their n-grams are taken too.
            freeze: The words that training must not change, or True for all the pretrained words.
            add_words: Whether to add the pretrained words that the model lacks.
        """
        if self.wv.key_to_index and not self.wv._key_table.has_vectors:
            raise RuntimeError("the vocabulary has no vectors yet; call prepare_weights")
        if not hasattr(vectors, "key_to_index"):
            raise TypeError(f"start_from takes KeyedVectors, such as model.wv, not {quoted(vectors)}")
        if vectors.vector_size != self.wv.vector_size:
            raise ValueError(f"those vectors have size {vectors.vector_size}, and the model's {self.wv.vector_size}")
        taken = {key: row for key, row in vectors.key_to_index.items() if add_words or key in self.wv.key_to_index}
        frozen = (list(taken) if freeze else []) if isinstance(freeze, bool) else self.wv._key_table.as_keys(freeze)
        if unknown := [key for key in frozen if key not in taken and key not in self.wv.key_to_index]:
            raise KeyError(f"cannot freeze {unknown[0]!r}, which has no vector")
        weights = vectors.vectors[list(taken.values())]
        if not (is_finite := np.isfinite(weights).all(axis=1)).all():
            raise ValueError(f"the vector of {quoted(list(taken)[is_finite.argmin()])} holds NaN or infinity")
        with self.wv._key_table.held():
            self.wv._store(list(taken), weights, {}, dict.fromkeys(frozen, 0.0), vectors)

    def remove_words(self, words: Iterable[Any]) -> None:
        """Remove `words` from the model. The other words keep their weights, and training can continue."""
        self.wv.remove_words(words)

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Return a dict with an estimate of the bytes that each part of the model needs.

        `vocab_size` is the number of words to assume, by default the model's. `report` has further entries.
        """
        words = vocab_size or len(self.wv)
        report = report or {}
        report["vocab"] = words * (700 if self.hs else 500)
        report["vectors"] = words * self.vector_size * 4
        report.update(dict.fromkeys(self._objectives(), report["vectors"] * self._input_slots()))
        report["total"] = sum(report.values())
        return report

    def _check_update(self, update: bool, checks_outputs: bool = False) -> None:
        """Check that an update is possible. Before a long count, it is worth checking the output weights too."""
        if update and not self.wv._key_table.has_vectors:
            raise RuntimeError("update=True needs an earlier vocabulary; first call build_vocab without it")
        if update and checks_outputs:
            self._complete_outputs()

    def _shared_cache(self, corpus_iterable: Any, corpus_file: Any) -> IdCache | None:
        given = corpus_file if corpus_iterable is None else corpus_iterable
        return self._shared_read[1] if self._shared_read and self._shared_read[0] is given else None

    def _count(self, corpus: Corpus, count_words: Callable[[Corpus], Census]) -> Census:
        return count_words(corpus)

    def _forget_weights(self) -> None:
        """Called before the vocabulary is rebuilt, so that a subclass can drop its other vectors."""

    # Training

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
        """Train on a corpus, after `build_vocab`.

        Args:
            corpus_iterable: A collection of token lists that can be iterated once for each epoch.
            corpus_file: In place of `corpus_iterable`, the path of a file with one sentence on each line.
            total_examples: The number of sentences, usually ``model.corpus_count``. The learning rate decay needs
                either this or `total_words`.
            total_words: The number of words, usually ``model.corpus_total_words``. `corpus_file` requires it.
            epochs: The number of passes over the corpus. It replaces the model's setting.
            start_alpha: The initial learning rate. It replaces the model's `alpha`.
            end_alpha: The final learning rate. It replaces the model's `min_alpha`.
            word_count: This has no effect, and exists because gensim accepts it.
            queue_factor: How many jobs may wait for each thread.
            report_delay: The number of seconds between progress messages in the log.
            compute_loss: Whether to compute the loss. It replaces the model's setting.
            callbacks: Callbacks for this call, in place of the constructor's.
            sentence_weights: A number for each sentence, which scales its learning rate.
            checkpoint: A file in which training saves its progress. Repeat the call to resume from it.
            checkpoint_every: The number of seconds between checkpoints. One is also saved after each epoch.
            progress: Whether to show a progress bar. The default is the constructor's setting.

        Returns:
            The number of words that were trained after sub-sampling, and the number that were read, in all epochs.
        """
        if kwargs:
            raise TypeError(f"train() got an unexpected keyword argument {next(iter(kwargs))!r}")
        self._checked_settings()
        self._check_can_train()
        passes = 1 if epochs in (None, 1) and checkpoint is None else 2
        corpus = choose_corpus(corpus_iterable, corpus_file, passes, self._file_reader)
        epochs = self._checked_epochs(epochs)
        sentence_weights = in_order_of("weights", sentence_weights, corpus_iterable)
        schedule = engine.Schedule(epochs, total_examples, total_words, sentence_weights)
        if corpus_file is not None and total_words is None:
            raise ValueError("corpus_file needs total_words=, usually total_words=model.corpus_total_words")
        callbacks = engine.check_callbacks(callbacks) or engine.check_callbacks(self.callbacks)
        report_delay = real_number("report_delay", report_delay, 0)
        backlog = whole_number("queue_factor", queue_factor, 0)
        saver = choose_checkpoint(checkpoint, checkpoint_every)
        if self.kernel == "gensim":  # where 0 means not given
            start_alpha, end_alpha = start_alpha or None, end_alpha or None
        alpha = self.alpha if start_alpha is None else learning_rate("start_alpha", start_alpha)
        min_alpha = self.min_alpha if end_alpha is None else learning_rate("end_alpha", end_alpha)
        if word_count:
            logger.warning("word_count has no effect; to continue a schedule, pass start_alpha")

        shared, is_steady = self._shared_cache(corpus_iterable, corpus_file), is_same_each_pass(corpus, bool(callbacks))
        with (
            showing_progress(self._shows_progress if progress is None else progress),
            self._new_cache(corpus, is_steady and shared is None and (epochs > 1 or bool(saver))) as own,
        ):
            source = self._source(corpus, (shared or own) if is_steady else None)
            if has_hook := self._is_overridden("_do_train_job"):
                if sentence_weights is not None:
                    raise TypeError("sentence_weights cannot pass through a subclass's _do_train_job")
                source = engine.RawSource(corpus, self._do_train_job, self._raw_word_count)
            self._trainable_state()  # refuses a faulty model before any of its settings is replaced
            self.alpha, self.min_alpha, self.epochs, self.compute_loss = alpha, min_alpha, epochs, compute_loss
            self._warn_of_odd_settings()

            def checksum(cache: IdCache | None) -> list[int]:
                return self._source(corpus, cache).checksum(self._trainable_state(), thread_count(self.workers))

            def text_varies() -> bool:
                return not is_steady and checksum(None) != request["text"]

            request = schedule.description() | {"text": saver and checksum(shared or own)}
            tokens = total_words or (self.corpus_total_words if total_examples == self.corpus_count else None)
            run = engine.Run(self, tokens, saver, request, text_varies, callbacks, report_delay)
            by_batch = has_hook or engine.watches_batches(callbacks)
            counted = self.corpus_total_words or 0
            epochs_here = engine.Epochs(run, source, schedule, backlog, counted, corpus_file is not None, by_batch)
            return run.train(
                lambda: self._train_epoch(epochs_here, bool(callbacks)),
                lambda: epochs_here.check_finite(self._trainable_state()),
            )

    def _train_epoch(self, epochs: engine.Epochs, has_callbacks: bool) -> dict[str, Any]:
        """Train one epoch, during which no array may be replaced. Callbacks may have written anywhere before it."""
        tables = [store._key_table for store in self._stores().values()]
        running = threading.Lock()  # unlike a flag, it is released even if Ctrl-C comes at the worst moment
        try:
            with running:
                with tables[0].held():
                    state = self._trainable_state()
                    for table in tables:
                        table.guard_while(running)
                sentences, words = epochs.train(state, may_be_edited=has_callbacks)
        finally:
            for table in tables:
                table.note_writes()
        if not (state.tags or self.train_count or epochs.run.position.epoch or self.stop_training):
            warn_of_single_tokens(sentences, words)  # a document has its tags for a context
        return {}

    def _source(self, corpus: Corpus, cache: IdCache | None) -> engine.Source:
        return engine.Source(corpus, cache)

    def _do_train_job(self, sentences: Iterable[Any], alpha: float, inits: Any) -> tuple[int, int]:
        """Train on one batch. This is gensim's hook for subclasses, and only an override of it calls it."""
        return engine.train_batch(self._do_train_job, sentences, alpha)

    def _raw_word_count(self, job: Iterable[Any]) -> int:
        return sum(map(len, job))

    def _is_overridden(self, method: str) -> bool:
        return getattr(getattr(self, method), "__func__", None) is not getattr(Word2Vec, method)

    def _checked_settings(self) -> engine.Settings:
        """Return the engine's settings. They are public attributes, so each call checks them anew."""
        given = {name: getattr(self, name) for name in SETTING_NAMES}
        checked = check_settings(given, self._least_window)
        settings = engine_settings(given | checked, self._is_exact)
        if getattr(vars(self).get("wv"), "bucket", 0) and (self._is_exact or self.kernel == "gensim"):
            raise ValueError("n-grams cannot be trained with softmax=True or kernel='gensim'")
        vars(self).update(checked)
        return settings

    def _checked_epochs(self, epochs: Any) -> int:
        self._check_has_objective()
        if epochs is None:
            raise ValueError("train needs epochs=, usually epochs=model.epochs")
        return whole_number("epochs", epochs, 1)

    def _check_has_objective(self) -> None:
        if not self._objectives():
            raise ValueError("there is nothing to train with hs=0 and negative=0; set hs=1, or negative above 0")

    def _check_can_train(self) -> None:
        """Raise an error that names the step that has to come first, if the model has no words or no weights."""
        if self.model_trimmed_post_training:
            raise RuntimeError("delete_temporary_training_data has dropped the weights that training needs")
        if not self.wv.key_to_index and self._objectives():
            message = "you must first build vocabulary before training the model"
            if self.raw_vocab is None or self.raw_vocab:
                raise RuntimeError(message)
            if not self.corpus_total_words:
                raise RuntimeError(f"{message}: the corpus is empty")
            raise RuntimeError(f"{message}: no word of the corpus was kept at min_count={self.effective_min_count}")
        if self.wv.key_to_index and not self.wv._key_table.has_vectors:
            raise RuntimeError("the vocabulary has no vectors yet; call prepare_weights")

    def _warn_of_odd_settings(self) -> None:
        """Log what is allowed, but is probably not meant."""
        if self.hs and self.negative:
            logger.warning("Both hierarchical softmax and negative sampling are activated. One is usually enough.")
        if self.alpha > self.min_alpha_yet_reached:
            logger.warning("Effective 'alpha' higher than previous training cycles")
        if self.alpha < self.min_alpha:
            logger.warning("alpha is below min_alpha, so the rate will be min_alpha=%s throughout", self.min_alpha)
        if self._is_exact:
            engine.warn_of_cost(len(self.wv), self.vector_size)

    # Predicting

    def _state_for_words(self) -> engine.ModelState:
        if self._input_slots() > 1:
            raise NotImplementedError("with dm_concat=1, words can be predicted only together with a document's tags")
        return replace(self._engine_state(), settings=self._checked_settings(), tags=None)

    @if_omitted("total_sentences", lambda self, given: sys.maxsize)
    def score(
        self,
        sentences: Corpus,
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> np.ndarray:
        """Return each sentence's log-likelihood. It needs ``hs=1``.

        As in gensim, a tree node whose dot product is beyond ±6 is left out of the sum.

        Args:
            sentences: The sentences, as lists of tokens.
            total_sentences: The most sentences to score. If you omit it, there is no limit.
            chunksize: How many sentences a thread takes at a time.
            queue_factor: How many chunks may wait for each thread.
            report_delay: The number of seconds between progress messages in the log.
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
        """Return the `topn` likeliest words in the context `context_words_list`, as (word, probability) pairs.

        The context's vectors are combined as in CBOW. If the model has only the exact or the hierarchical softmax, the
        probabilities are its own. With negative sampling they are a softmax over its scores, as in gensim. If the
        model knows no word of the context, the result is None.
        """
        if getattr(self, "syn1neg" if self.negative or self._is_exact else "syn1", None) is None:
            raise RuntimeError("predict_output_word needs the output weights of a trained model")
        if isinstance(context_words_list, str):
            raise TypeError(f"the context must be a list of words, not the string {quoted(context_words_list)}")
        with self.wv._key_table.held():
            state, context = self._state_for_words(), self.wv[[word for word in context_words_list if word in self.wv]]
            state = replace(state, outputs=state.outputs or {"syn1": self.syn1})
            keys = self.wv.index_to_key
        if not len(context):
            logger.warning("no word of the context is in the vocabulary")
            return None
        probabilities = engine.word_probabilities(state, context)
        return [(keys[row], probabilities[row]) for row in argsort(probabilities, topn, reverse=True)]

    def get_latest_training_loss(self) -> float:
        """Return the loss of the current or last call of `train`, summed over its epochs. It needs `compute_loss`."""
        return self.running_training_loss

    # Saving

    @classmethod
    def load(cls, fname: Source, mmap: str | None = None, *, rethrow: bool = False) -> Any:
        """Load a model that w2vlite or gensim saved, from the path, URL or open file `fname`.

        With ``mmap="r"`` its weights stay on disk, and are read-only. `rethrow` is gensim's, and has no effect.
        """
        model = super().load(fname, mmap)
        if not isinstance(model, Word2Vec) or not cls._can_load(model._saved_name):
            kind = type(model).__name__
            raise AttributeError(f"{name_of(fname)} holds a {kind}, not a {cls._saved_name}; open it with {kind}.load")
        return model

    @classmethod
    def _can_load(cls, saved_name: str) -> bool:
        return cls._saved_name in ("Word2Vec", saved_name)

    def _after_loading(self, name: str) -> None:
        super()._after_loading(name)
        if self._unfinished_run is not None:
            warnings.warn(
                f"{name} is the checkpoint of an unfinished run, with {self._unfinished_run[1]['epoch']} of "
                f"{self.epochs} epochs done; repeat the call or the command that made it, to finish the training",
                stacklevel=2,
            )

    def _while_saving(self) -> Any:
        return self.wv._key_table.held()

    def _saved_state(self) -> dict[str, Any]:
        outputs = self._output_weights
        if isinstance(self.wv, KeyedVectors) and "sample_int" in (self.wv.expandos or ()):
            outputs.update_tables(self.wv._key_table, self.sample, self.ns_exponent)
        return super()._saved_state() | outputs.saved_fields(getattr(self.wv, "index_to_key", []))

    def _restore(self, state: dict[str, Any]) -> None:
        if "_output_weights" in state:  # from a subclass whose __getstate__ returns its __dict__
            state = state | state["_output_weights"].arrays()
        vars(self).pop("_output_weights", None)
        super()._restore(state)
        lacks_noise = self._output_weights.noise is None and self.negative  # gensim does not save it
        if lacks_noise and isinstance(self.wv, KeyedVectors) and len(self.wv):
            Word2Vec.make_cum_table(self)

    def __getstate__(self) -> dict[str, Any]:
        return self._saved_state()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._restore(state)

    def _gensim_state(self) -> dict[str, Any]:
        """Return the attributes for gensim, checked first because its C code trusts their types and lengths."""
        if self.wv._key_table.has_vectors and not self.model_trimmed_post_training:
            self._complete_outputs()
        state = self._saved_state()
        state["workers"] = thread_count(-1) if self.workers == -1 else self.workers
        for name, matrix in self._output_weights.matrices.items():
            state[name] = None if matrix is None else np.ascontiguousarray(matrix, np.float32)
        if state["cum_table"] is not None:
            state["cum_table"] = np.ascontiguousarray(engine.check_cumulative_table(state["cum_table"]), np.uint32)
        for name, ours in self._stores().items():
            state[name] = store = copy.copy(ours)
            store._key_table.vectors = np.ascontiguousarray(store.vectors, np.float32)
            store.vectors_lockf = np.ascontiguousarray(getattr(store, "vectors_lockf", 1), np.float32)
        if "sample_int" in (columns := state["wv"].expandos):
            columns["sample_int"] = np.clip(columns["sample_int"], 0, 2**32 - 1, dtype=np.float64).astype(np.uint32)
        return state

    def _run_description(self) -> dict[str, Any]:
        """Return all that tells a run of this model from another, apart from its corpus and its weights."""
        run = {name: getattr(self, name) for name in (*_RUN_SETTINGS, "train_count")}
        run.update(softmax=self._is_exact, tree=self._tree_kind, documents=None)
        run.update(deterministic=bool(self.deterministic), adaptive=bool(self.adaptive))
        run["n-grams"] = [getattr(self.wv, name, None) for name in ("min_n", "max_n", "bucket")]
        run["vocabulary"] = zlib.crc32(repr((self.wv.index_to_key, self.wv.expandos["count"].tolist())).encode())
        return run | ({"workers": self.workers} if self.deterministic else {})

    @all_or_nothing
    def _adopt_progress(self, saved: "Word2Vec") -> None:
        """Take a checkpoint's weights. The settings are taken too, because a callback may have changed them."""
        for name, store in self._stores().items():
            KeyedVectors.__setstate__(store, KeyedVectors.__getstate__(getattr(saved, name)))
        vars(self).update({name: getattr(saved, name) for name in (*_RUN_SETTINGS, *_PROGRESS)})
        self._start_outputs(saved._output_weights.arrays())

    # gensim 3.8's names

    iter = alias_of("epochs")
    vocabulary = part("vocabulary", Word2VecVocab)
    trainables = part("trainables", Word2VecTrainables)

    __iter__ = None  # or __getitem__ would make a model look like a sequence
    __getitem__ = _on_vectors("__getitem__")
    __contains__ = _on_vectors("__contains__")
    most_similar = _on_vectors("most_similar")
    most_similar_cosmul = _on_vectors("most_similar_cosmul")
    similar_by_word = _on_vectors("similar_by_word")
    similar_by_vector = _on_vectors("similar_by_vector")
    similarity = _on_vectors("similarity")
    n_similarity = _on_vectors("n_similarity")
    doesnt_match = _on_vectors("doesnt_match")
    wmdistance = _on_vectors("wmdistance")
    accuracy = _on_vectors("accuracy")
    evaluate_word_pairs = _on_vectors("evaluate_word_pairs")
    intersect_word2vec_format = _on_vectors("intersect_word2vec_format")
    log_accuracy = staticmethod(KeyedVectors.log_accuracy)

    syn0_lockf = lock_factors_of("wv")

    def init_sims(self, replace: bool = False) -> None:
        """The same as ``model.wv.init_sims``."""
        self.wv.init_sims(replace)

    def clear_sims(self) -> None:
        """Drop the cached norms."""
        for store in self._stores().values():
            store.vectors_norm = None

    def seeded_vector(self, seed_string: str, vector_size: int) -> np.ndarray:
        """Return a small random vector that depends on `hashfxn(seed_string)` alone."""
        return pseudorandom_weak_vector(vector_size, seed_string, self.hashfxn)

    @all_or_nothing
    def delete_temporary_training_data(self, replace_word_vectors_with_normalized: bool = False) -> None:
        """Free the output weights, after which the model cannot be trained."""
        self._check_not_training()
        if replace_word_vectors_with_normalized:
            self.wv.vectors = self.wv.get_normed_vectors()
        self.model_trimmed_post_training = True
        self._output_weights.drop()

    @all_or_nothing
    def _reset_weights(self) -> None:
        table = self.wv._key_table
        self._forget_weights()
        self._output_weights.drop()
        table.start_again(table.index_to_key, table.expandos, table.vector_size)
        table.change({"vectors_lockf": np.ones(1, np.float32)})
        self.init_weights()

    def save_word2vec_format(self, *args: Any, **kwargs: Any) -> None:
        """Raise an error, as gensim 3.8 does. Use the method of `model.wv`."""
        raise DeprecationWarning("use model.wv.save_word2vec_format")

    @classmethod
    def load_word2vec_format(cls, *args: Any, **kwargs: Any) -> NoReturn:
        """Raise an error, as gensim 3.8 does. Use the method of `KeyedVectors`."""
        raise DeprecationWarning("use KeyedVectors.load_word2vec_format")
