"""`Word2Vec`: its constructor, and the methods that train it and predict with it."""

import contextlib
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _training as engine
from .._support import (
    Source,
    also_accepts,
    if_omitted,
    in_order_of,
    name_of,
    quoted,
    real_number,
    showing_progress,
    whole_number,
)
from ..classic import find_database
from ..corpus import (
    Corpus,
    IdCache,
    TrimRule,
    choose_corpus,
    is_same_each_pass,
)
from ..formats import on_class_only
from ..vectors import KeyedVectors, argsort
from ._callbacks import check_callbacks, watches_batches
from ._checkpoint import CHECKPOINT_SECONDS, choose_checkpoint
from ._outputs import Outputs
from ._refitting import may_be_reordered, refit_outputs
from ._run import ModelRun
from ._settings import (
    ALPHA,
    as_gensim_rounds,
    check_can_train,
    check_objective,
    check_settings,
    check_training_request,
    epochs_at_first_rate,
    learning_rate,
    usual_alpha,
    warn_of_odd_settings,
)
from ._vocabulary import VocabularyBuilder

logger = logging.getLogger(__name__)


@on_class_only
class Word2Vec(VocabularyBuilder, saved_name="Word2Vec"):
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
        cbow_corrected: Whether CBOW uses its true gradient, which word2vec does not. `alpha` then defaults to 0.075.
        softmax: Whether to train the exact softmax, in place of `hs` and `negative`. Each token then costs about
            6 * words * vector_size operations, so it suits vocabularies of a few thousand words.
        tree: The tree of the hierarchical softmax: "huffman", "random" or "wordnet". Like `softmax`, it cannot be
            changed later.
        remember_rare: How many words below `min_count` keep their counts. ``build_vocab(update=True)`` adds to
            those, so a word that is rare in every update can still get in. The longest unseen are forgotten first.
        sentence_weights: A number for each sentence, which scales its learning rate.
        checkpoint: A file in which training saves its progress. Repeat the call to resume from it.
        checkpoint_every: The number of seconds between checkpoints, 300 by default. One is also saved after each epoch.
        cache: Whether files and lists are read only once, and kept as word ids at four bytes for each token.
        cache_dir: The folder for those ids when they are large. The default is the system's temporary folder.
        progress: Whether to show a progress bar, with the speed and the time left.
    """

    __module__ = "w2vlite.models.word2vec"  # the path that pickles name, so that this module is free to move
    _vectors_class = KeyedVectors
    _new_runner: Callable[..., engine.ThreadRunner] = engine.ThreadRunner  # `compat` wraps it, for gensim's hooks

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
            raise TypeError(f"trim_rule must be a function of (word, count, min_count), not {quoted(trim_rule)}")

        if not hasattr(self, "wv"):  # a subclass may have brought its own
            self.wv = self._vectors_class(self.vector_size)
        self.wv.vectors_lockf = np.ones(1, np.float32)
        self.raw_vocab = None
        self.layer1_size = self.vector_size * self._input_slots()
        self.random = np.random.RandomState(self.seed)
        self.effective_min_count, self.min_alpha_yet_reached = min_count, self.alpha
        self.corpus_count = self.train_count = 0
        self.corpus_total_words = 0
        self.total_train_time = self.running_training_loss = 0.0
        self.history: list[dict[str, Any]] = []
        self._output_layers = Outputs.made_for(self, self._output_layers.arrays())
        options: dict[str, Any] = {}  # only those that were given, as a subclass's train may know none of them
        if sentence_weights is not None:
            options.update(
                sentence_weights=engine.check_sentence_weights(in_order_of("weights", sentence_weights, sentences))
            )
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
        # Even where the epochs cannot use the ids from counting, a checkpoint can take its checksum from them.
        with self._new_cache("checkpoint" in options or is_same_each_pass(corpus, bool(self.callbacks))) as cache:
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
    def _new_cache(self, is_wanted: bool) -> Iterator[IdCache | None]:
        if is_wanted and self.cache:
            with contextlib.closing(IdCache(self.cache_dir)) as cache:
                yield cache
        else:
            yield None

    def __str__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.wv.vector_size}, alpha={self.alpha}>"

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
            queue_factor: How many units of work may wait for each thread.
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
        settings = check_settings(self)
        check_can_train(self)
        passes = 1 if epochs in (None, 1) and checkpoint is None else 2
        corpus = choose_corpus(corpus_iterable, corpus_file, passes, self._file_reader)
        epochs = check_training_request(self, epochs)
        held_epochs = 0 if corpus_file is None else epochs_at_first_rate(self, epochs, settings.planned_threads)
        sentence_weights = in_order_of("weights", sentence_weights, corpus_iterable)
        schedule = engine.Schedule(epochs, total_examples, total_words, sentence_weights, held_epochs)
        if corpus_file is not None and total_words is None:
            raise ValueError("corpus_file needs total_words=, usually total_words=model.corpus_total_words")
        callbacks = check_callbacks(callbacks) or check_callbacks(self.callbacks)
        report_delay = real_number("report_delay", report_delay, 0)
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
            self._new_cache(is_steady and shared is None and (epochs > 1 or bool(saver))) as own,
        ):
            reading: dict[str, Any] = {
                "corpus": corpus,
                "is_corpus_file": corpus_file is not None,
                "schedule": schedule,
                "queue_factor": whole_number("queue_factor", queue_factor, 0),
                "by_batch": watches_batches(callbacks),
            }
            runner = self._new_runner(**reading, cache=(shared or own) if is_steady else None)
            refit_outputs(self, compare_keys=may_be_reordered(self))
            self._trainable_state()  # refuses a faulty model before any of its settings is replaced
            self.alpha, self.min_alpha, self.epochs, self.compute_loss = alpha, min_alpha, epochs, compute_loss
            warn_of_odd_settings(self)
            run, resumed = ModelRun(self, callbacks), None

            def checksum(cache: IdCache | None) -> list[int]:
                reader = engine.DocumentRunner if self._has_tags else engine.ThreadRunner
                return reader(**reading, cache=cache).checksum(self._trainable_state())

            if saver:
                request = schedule.description() | {"corpus_file": held_epochs > 0, "text": checksum(shared or own)}
                resumed = saver.resume(self, request, lambda: not is_steady and checksum(None) != request["text"])
            position = run.starting_position(resumed)
            tokens = total_words or (self.corpus_total_words if total_examples == self.corpus_count else None)
            return engine.Driver(run, runner, position, epochs, tokens, saver, report_delay).run()

    def _announce_training(self) -> None:
        """Called as training starts. `compat` replaces it, for the summary of `w2vlite run`."""

    def _state_for_words(self) -> engine.ModelState:
        if self._input_slots() > 1:
            raise NotImplementedError("with dm_concat=1, words can be predicted only together with a document's tags")
        return replace(self._engine_state(), settings=check_settings(self), tags=None)

    @if_omitted("total_sentences", lambda self, given: sys.maxsize)
    def score(
        self,
        sentences: Corpus,
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> np.ndarray:
        """Return each sentence's log-likelihood, or the first `total_sentences` if you give that. It needs ``hs=1``.

        Each thread takes `chunksize` sentences at a time. As in gensim, terms with a score beyond ±6 are left out.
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
        """Return the most likely words in this context as (word, probability) pairs, or None if no word of it is known.

        The context's vectors are combined as in CBOW. If the model has only the exact or the hierarchical softmax, the
        probabilities are its own. With negative sampling they are a softmax over its scores, as in gensim.
        """
        if getattr(self, "syn1neg" if self.negative or self._is_exact else "syn1", None) is None:
            raise RuntimeError("predict_output_word needs the output weights of a trained model")
        if isinstance(context_words_list, str):
            raise TypeError(f"the context must be a list of words, not the string {quoted(context_words_list)}")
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
        """Return the loss of the current or last call of `train`, summed over its epochs. It needs `compute_loss`."""
        return self.running_training_loss

    @classmethod
    def load(cls, fname: Source, mmap: str | None = None, *, rethrow: bool = False) -> Any:
        """Load a model that w2vlite or gensim saved. With ``mmap="r"`` its weights stay on disk, and are read-only."""
        model = super().load(fname, mmap)
        if not isinstance(model, Word2Vec) or not cls._can_load(model._saved_name):
            kind = type(model).__name__
            raise AttributeError(f"{name_of(fname)} holds a {kind}, not a {cls._saved_name}; open it with {kind}.load")
        return model

    @classmethod
    def _can_load(cls, saved_name: str) -> bool:
        return cls._saved_name in ("Word2Vec", saved_name)
