"""The public class."""

import contextlib
import copy
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ..classic._wordnet import find_database
from ..corpus._cache import IdCache
from ..corpus._sources import Corpus, choose_corpus, is_same_each_pass
from ..formats._saveload import on_class_only
from ..utils._aliases import also_accepts
from ..utils._checks import real_number, whole_number
from ..utils._files import Source, name_of
from ..utils._progress import showing_progress
from ..utils._threads import thread_count
from ..utils._trimming import TrimRule
from ..vectors import KeyedVectors
from ._alignment import Alignment, align
from ._base import VocabularyBuilder
from ._binding import make_trainable
from ._callbacks import check_callbacks
from ._checkpoint import CHECKPOINT_SECONDS, choose_checkpoint
from ._legacy import LegacySpellings
from ._prediction import likely_words, score_sentences
from ._raw_jobs import RawJobs
from ._schedule import Schedule, check_sentence_weights
from ._settings import FixedSetting, check_objective, check_settings, check_training_request
from ._softmax import warn_of_cost
from ._training import Training
from ._vocabulary import keep_column

logger = logging.getLogger(__name__)

# They belong to one process or one machine, so a saved or copied model goes without them.
_TRANSIENT = (
    *("callbacks", "cache_dir", "stop_training"),
    *("_trim_rule", "_shared_read", "_alignment", "_raw_jobs", "_shows_progress"),
)

_CORRECTED_CBOW_ALPHA = 0.075


# These read as gensim's defaults, yet can be told from the same values written by the caller.
class _DefaultFalse(int):
    def __repr__(self) -> str:
        return "False"


class _DefaultRate(float):
    pass


_NOT_GIVEN: Any = _DefaultFalse()
_DEFAULT_ALPHA = _DefaultRate(0.025)


@on_class_only
class Word2Vec(LegacySpellings, VocabularyBuilder, saved_name="Word2Vec"):
    """Learns word vectors, which end up in `wv`. Given a corpus, it builds the vocabulary and trains at once.

    Args:
        sentences: A re-iterable of token lists, such as a list or a `TextsCorpus`.
        corpus_file: In its place, the path of a file with one sentence a line.
        vector_size: The number of dimensions; also spelled `size`.
        alpha: The first learning rate. It falls in a line to `min_alpha`.
        window: How many words on each side are context, or a pair (left, right).
        min_count: Rarer words are dropped.
        max_vocab_size: Bounds memory while counting, by pruning rare words along the way.
        sample: Words above this share of the corpus are thinned out; 0 turns that off.
        seed: With one worker, the same seed gives the same bits.
        workers: The most threads to use, never more than there are cores; -1 for all cores.
        min_alpha: The last learning rate.
        sg: 1 for skip-gram, 0 for CBOW.
        hs: 1 for the hierarchical softmax.
        negative: Noise words per target; 0 turns negative sampling off.
        ns_exponent: Noise words are drawn in proportion to their counts to this power.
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
        cbow_corrected: Whether CBOW follows its true gradient. `alpha` then defaults to 0.075.
        softmax: Whether to train the exact softmax, with `hs` and `negative` set to 0. Each token then costs about
            6 * words * vector_size operations, so it is for vocabularies of some thousands.
        tree: The hierarchical softmax's: "huffman", "random" or "wordnet". Like `softmax`, it cannot be changed later.
        sentence_weights: As in `train`, like `checkpoint` and `checkpoint_every`.
        cache: Whether files and lists are read once and kept as ids, at four bytes a token.
        cache_dir: Where those ids go when they are large; by default, the system's temporary folder.
        progress: Whether counting and training show a bar, with their speed and the time left.
    """

    __module__ = "w2vlite.models.word2vec"  # the path that pickles name, so that this module is free to move
    callbacks: Iterable[Any] = ()
    cache_dir: str | os.PathLike[str] | None = None
    stop_training = False
    softmax, tree = FixedSetting("_is_exact"), FixedSetting("_tree_kind")
    _vectors_class = KeyedVectors
    _raw_jobs: RawJobs | None = None

    @also_accepts(size="vector_size", iter="epochs")
    def __init__(
        self,
        sentences: Corpus | None = None,
        corpus_file: str | os.PathLike[str] | None = None,
        vector_size: int = 100,
        alpha: float = _DEFAULT_ALPHA,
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
        cbow_corrected: bool = False,
        softmax: bool = False,
        tree: str = "huffman",
        sentence_weights: Any = None,
        checkpoint: str | os.PathLike[str] | None = None,
        checkpoint_every: float = CHECKPOINT_SECONDS,
        cache: bool = True,
        cache_dir: str | os.PathLike[str] | None = None,
        progress: bool = False,
    ) -> None:
        if cbow_corrected and alpha is _DEFAULT_ALPHA:
            alpha = _CORRECTED_CBOW_ALPHA
        self.cbow_corrected, self._shows_progress = cbow_corrected, progress
        self._is_exact, self._tree_kind = check_objective(softmax, tree, hs)
        if tree == "wordnet":
            find_database(None)  # before hours of counting
        self.vector_size, self.window, self.shrink_windows = vector_size, window, shrink_windows
        self.sg, self.cbow_mean, self.hs, self.negative, self.ns_exponent = sg, cbow_mean, hs, negative, ns_exponent
        self.alpha, self.min_alpha, self.epochs, self.batch_words = alpha, min_alpha, epochs, batch_words
        self.min_count, self.max_vocab_size, self.max_final_vocab = min_count, max_vocab_size, max_final_vocab
        self.sample, self.sorted_vocab, self.null_word, self._trim_rule = sample, sorted_vocab, null_word, trim_rule
        self.seed, self.hashfxn, self.comment = seed, hashfxn, comment
        self.compute_loss, self.callbacks = compute_loss, check_callbacks(callbacks)
        self.workers, self.kernel, self.cache, self.cache_dir = workers, kernel, cache, cache_dir
        check_settings(self)
        if trim_rule is not None and not callable(trim_rule):
            raise TypeError(f"trim_rule must be a function of (word, count, min_count), not {trim_rule!r}")

        if not hasattr(self, "wv"):  # a subclass may have brought its own
            self.wv = self._vectors_class(self.vector_size)
        self.wv.vectors_lockf = np.ones(1, np.float32)
        self.layer1_size = self.vector_size
        self.random = np.random.RandomState(self.seed)
        self.raw_vocab = self.cum_table = None
        self.effective_min_count, self.min_alpha_yet_reached = min_count, self.alpha
        self.corpus_count = self.corpus_total_words = self.train_count = 0
        self.total_train_time = self.running_training_loss = 0.0
        self.history: list[dict[str, Any]] = []
        self._alignment = Alignment(self)
        options: dict[str, Any] = {}  # only those that were given, as a subclass's train may know none of them
        if sentence_weights is not None:
            options.update(sentence_weights=check_sentence_weights(sentence_weights))
        if choose_checkpoint(checkpoint, checkpoint_every):
            options.update(checkpoint=checkpoint, checkpoint_every=checkpoint_every)
        if sentences is not None or corpus_file is not None:
            self._build_and_train(sentences, corpus_file, options)
        elif options:
            raise TypeError(f"{next(iter(options))}= goes with a corpus; without one, give it to train")
        self.add_lifecycle_event("created", params=str(self))

    def _build_and_train(self, sentences: Any, corpus_file: Any, options: dict[str, Any]) -> None:
        corpus = choose_corpus(sentences, corpus_file, passes=2)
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
        compute_loss: bool = _NOT_GIVEN,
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
        epochs = self._check_training(epochs, total_examples, total_words)
        corpus = choose_corpus(corpus_iterable, corpus_file, passes=epochs)
        if corpus_file is not None and total_words is None:
            raise ValueError("corpus_file needs total_words=, usually total_words=model.corpus_total_words")
        callbacks = check_callbacks(callbacks) or check_callbacks(self.callbacks)
        pace = whole_number("queue_factor", queue_factor, 0), real_number("report_delay", report_delay, 0)
        schedule = Schedule(epochs, total_examples, total_words, sentence_weights)
        saver = choose_checkpoint(checkpoint, checkpoint_every)
        if sentence_weights is not None and self._wants_raw_sentences():
            raise TypeError("sentence_weights cannot pass through a subclass's _do_train_job")
        if self.kernel == "gensim":  # where 0 means not given
            start_alpha, end_alpha = start_alpha or None, end_alpha or None
        alpha = self.alpha if start_alpha is None else real_number("start_alpha", start_alpha, 0)
        min_alpha = self.min_alpha if end_alpha is None else real_number("end_alpha", end_alpha, 0)
        align(self)
        make_trainable(self)

        self.alpha, self.min_alpha, self.epochs = alpha, min_alpha, epochs
        if compute_loss is not _NOT_GIVEN:
            self.compute_loss = compute_loss
        self._warn_of_odd_settings(word_count)
        shared = self._shared_cache(corpus_iterable, corpus_file)
        with (
            showing_progress(self._shows_progress if progress is None else progress),
            self._new_cache(corpus, callbacks, wanted=shared is None and epochs > 1) as own,
        ):
            return Training(
                self, corpus, corpus_file is not None, shared or own, schedule, saver, callbacks, *pace
            ).run()

    def _check_training(self, epochs: int | None, total_examples: int | None, total_words: int | None) -> int:
        check_settings(self)
        if self.model_trimmed_post_training:
            raise RuntimeError("delete_temporary_training_data has dropped the weights that training needs")
        if not self.wv.key_to_index and (self.hs or self.negative or self._is_exact):
            if self.raw_vocab is None or self.raw_vocab:
                raise RuntimeError("you must first build vocabulary before training the model")
            raise RuntimeError(
                "you must first build vocabulary before training the model: "
                + (
                    f"no word of the corpus was kept at min_count={self.effective_min_count}"
                    if self.corpus_total_words
                    else "the corpus is empty"
                )
            )
        if self.wv.key_to_index and not len(self.wv.vectors):
            raise RuntimeError("the vocabulary has no vectors yet; call prepare_weights")
        epochs = check_training_request(self, epochs)
        if total_examples is None and total_words is None:
            raise ValueError("train needs total_examples= or total_words=, usually total_examples=model.corpus_count")
        real_number("total_examples", total_examples or 0, 0)
        real_number("total_words", total_words or 0, 0)
        return epochs

    def _warn_of_odd_settings(self, word_count: int) -> None:
        if self.hs and self.negative:
            logger.warning("Both hierarchical softmax and negative sampling are activated. One is usually enough.")
        if self.alpha > self.min_alpha_yet_reached:
            logger.warning("Effective 'alpha' higher than previous training cycles")
        if self.alpha < self.min_alpha:
            logger.warning("alpha is below min_alpha, so the rate will be min_alpha=%s throughout", self.min_alpha)
        if self._is_exact:
            warn_of_cost(len(self.wv), self.vector_size)
        if word_count:
            logger.warning("word_count has no effect; to continue a schedule, pass start_alpha")

    def _do_train_job(self, sentences: Iterable[Any], alpha: float, inits: Any) -> tuple[int, int]:
        """gensim's hook for subclasses: train on one batch, and return the counts that `train` adds up."""
        if self._raw_jobs is None:
            raise RuntimeError("_do_train_job can only be called by an override of it, during train")
        return self._raw_jobs.train(sentences, alpha)

    def _raw_word_count(self, job: Iterable[Any]) -> int:
        return sum(map(len, job))

    def _wants_raw_sentences(self) -> bool:
        return getattr(self._do_train_job, "__func__", None) is not Word2Vec._do_train_job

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
        check_settings(self)
        return score_sentences(
            self,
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
        return likely_words(self, context_words_list, topn)

    def get_latest_training_loss(self) -> float:
        """The loss so far in the current or last call of `train`, summed over its epochs; needs `compute_loss`."""
        return self.running_training_loss

    @classmethod
    def load(cls, fname: Source, mmap: str | None = None, *, rethrow: bool = False) -> Any:
        """Load a saved model. With ``mmap="r"`` its weights stay on disk, and it cannot be trained."""
        model = super().load(fname, mmap)
        if not isinstance(model, Word2Vec):
            kind = type(model).__name__
            raise AttributeError(f"{name_of(fname)} holds a {kind}, not a Word2Vec; open it with {kind}.load")
        return model

    def _saved_state(self) -> dict[str, Any]:
        pending = {}
        if not self._alignment.is_current(self):
            if 0 < len(self.wv.vectors) == len(self.wv.key_to_index):
                align(self)
            else:  # as with reserved rows: the copy has to catch up later
                pending["_aligned_keys"] = self._alignment.keys
        return {name: value for name, value in vars(self).items() if name not in _TRANSIENT} | pending

    def _restore(self, state: dict[str, Any]) -> None:
        vars(self).update({name: value for name, value in state.items() if name not in _TRANSIENT})
        if self.cum_table is None and self.negative and len(self.wv):  # gensim does not save it
            self.make_cum_table()
        self._alignment = Alignment(self, vars(self).pop("_aligned_keys", None))

    def _gensim_state(self) -> dict[str, Any]:
        """gensim's C reads these arrays without checking their types or lengths."""
        if len(self.wv.vectors) and not self.model_trimmed_post_training:
            align(self)
        state = self._saved_state() | {"workers": thread_count(-1) if self.workers == -1 else self.workers}
        for name in state.keys() & {"syn1", "syn1neg"}:
            state[name] = np.ascontiguousarray(state[name], np.float32)
        if self.cum_table is not None:
            state["cum_table"] = np.ascontiguousarray(self.cum_table, np.uint32)
        state["wv"] = wv = copy.copy(self.wv)
        wv.vectors = np.ascontiguousarray(wv.vectors, np.float32)
        wv.vectors_lockf = np.ascontiguousarray(getattr(wv, "vectors_lockf", 1), np.float32)
        if "sample_int" in wv.expandos:
            wv.expandos = wv.expandos | {"sample_int": keep_column(wv).astype(np.uint32)}
        return state

    def __getstate__(self) -> dict[str, Any]:
        return self._saved_state()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._restore(state)
