"""The part of `Word2Vec` that builds the vocabulary and the initial weights."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, cast

from ..corpus._cache import IdCache
from ..corpus._counting import count_and_prune, count_words
from ..corpus._sources import Corpus, choose_corpus
from ..formats._saveload import SaveLoad
from ..utils._aliases import also_accepts
from ..utils._checks import check_workers, real_number, whole_number
from ..utils._progress import showing_progress
from ..utils._threads import thread_count
from ..utils._trimming import TrimRule
from ..vectors import KeyedVectors
from . import _vocabulary
from ._alignment import Alignment, align
from ._derived import DerivedArray
from ._sampling import NOISE_DOMAIN, cumulative_table
from ._settings import check_settings
from ._tree_kinds import build_tree

if TYPE_CHECKING:
    from ._word2vec import Word2Vec

logger = logging.getLogger(__name__)


class VocabularyBuilder(SaveLoad):
    """`build_vocab` and its three steps: `scan_vocab`, `prepare_vocab` and `prepare_weights`."""

    wv: KeyedVectors
    syn1 = DerivedArray()  # the tree's weights; only with hs
    syn1neg = DerivedArray()  # the output weights of negative sampling, or of the exact softmax
    cum_table = DerivedArray()
    raw_vocab: Any
    corpus_count: int
    corpus_total_words: int | None
    effective_min_count: float
    vector_size: int
    min_count: float
    max_vocab_size: int | None
    max_final_vocab: int | None
    sample: float
    sorted_vocab: int
    null_word: int
    hs: int
    negative: int
    ns_exponent: float
    seed: int | None
    workers: int

    _alignment: Alignment
    _trim_rule: TrimRule | None = None
    _shows_progress = False
    _is_exact, _tree_kind = False, "huffman"
    # While the constructor runs: its corpus argument, and the ids that counting it leaves for training.
    _shared_read: tuple[Any, IdCache] | None = None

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
        self._check_whole_update(update)
        before = self.raw_vocab
        totals = self.scan_vocab(corpus_iterable, corpus_file, progress_per=progress_per, trim_rule=trim_rule)
        try:
            self.prepare_vocab(update=update, keep_raw_vocab=keep_raw_vocab, trim_rule=trim_rule, **kwargs)
        except BaseException:
            self.raw_vocab = before
            raise
        self.corpus_total_words, self.corpus_count = totals
        if not kwargs.get("dry_run"):
            self.prepare_weights(update=update)

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Any, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Like `build_vocab`, from counts that you already have."""
        self._check_whole_update(update)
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
        corpus = choose_corpus(corpus_iterable, corpus_file, passes=1)
        progress_per = whole_number("progress_per", progress_per, 1)
        threads = thread_count(self.workers if workers is None else check_workers(workers))
        logger.info("collecting all words and their counts")
        with showing_progress(self._shows_progress):
            if self.max_vocab_size:
                census = count_and_prune(corpus, self.max_vocab_size, trim_rule or self._trim_rule, progress_per)
            else:
                cache = self._shared_cache(corpus_iterable, corpus_file)
                census = count_words(corpus, threads, progress_per, None if cache is None or cache.complete else cache)
        self.raw_vocab = defaultdict(int, census.counts)
        logger.info("collected %i word types from %i raw words and %i sentences", len(census.counts), *census[1:])
        return census.words, census.sentences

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
        floor = _vocabulary.effective_min_count(self.raw_vocab, min_count, self.max_final_vocab)
        retained = _vocabulary.retain(self.raw_vocab, floor, trim_rule or self._trim_rule)
        report = _vocabulary.report(self.raw_vocab, retained, sample)
        self.effective_min_count = floor
        if dry_run:
            return report

        self.sample = sample
        if update:
            _vocabulary.extend_words(self.wv, self.raw_vocab, retained)
            _vocabulary.set_keep_thresholds(self.wv, sample)
        else:
            self.min_count = min_count
            self._start_vocabulary(retained)
        if self.negative:
            self.make_cum_table()
        if not update:
            self._alignment = Alignment(cast("Word2Vec", self))
        if not keep_raw_vocab:
            self.raw_vocab = defaultdict(int)
        self.add_lifecycle_event(
            "prepare_vocab",
            msg=f"effective_min_count={floor} retains {len(retained)} word types and drops {report['drop_unique']}; "
            f"sample={sample} leaves about {report['downsample_total']} of their {report['retain_total']} words",
        )
        return report

    def _start_vocabulary(self, retained: Mapping[Any, int]) -> None:
        self.wv.vector_size = self.layer1_size = self.vector_size
        _vocabulary.replace_words(self.wv, retained)
        _vocabulary.set_keep_thresholds(self.wv, self.sample)
        for name in ("syn1", "syn1neg"):
            vars(self).pop(name, None)
        self.cum_table = None
        if self.null_word:
            self.add_null_word()
        if self.sorted_vocab:
            self.wv.sort_by_descending_frequency()
        if self.hs:
            self.create_binary_tree()

    def prepare_weights(self, update: bool = False) -> None:
        """`update_weights` if `update`, and otherwise `init_weights`."""
        if update:
            self.update_weights()
        else:
            self.init_weights()

    def init_weights(self) -> None:
        """Give random vectors to the words that have none, and set the output weights to zero."""
        for name in ("syn1", "syn1neg"):
            vars(self).pop(name, None)
        vars(self).pop("model_trimmed_post_training", None)
        if self._is_exact:
            self.wv.expandos.pop(_vocabulary.OUTPUT_BIAS, None)
        self.wv.resize_vectors(seed=self.seed)
        align(cast("Word2Vec", self))

    def update_weights(self) -> None:
        """Give weights to the words that are new, and keep the others'."""
        self._check_update(True)
        self.wv.resize_vectors(seed=self.seed)
        align(cast("Word2Vec", self))

    def add_null_word(self) -> None:
        """Add the key NUL, with the count 1."""
        if _vocabulary.NULL_WORD not in self.wv.key_to_index:
            _vocabulary.extend_words(self.wv, {_vocabulary.NULL_WORD: 1}, {_vocabulary.NULL_WORD: 1})

    def create_binary_tree(self) -> None:
        """Build the tree of the hierarchical softmax, into each word's "code" and "point"."""
        self.wv.expandos.update(build_tree(self.wv, self._tree_kind, self.seed).as_attributes())

    def make_cum_table(self, domain: int = NOISE_DOMAIN) -> None:
        """Build `cum_table`, from which noise words are drawn, from the counts."""
        domain = whole_number("domain", domain, 1, 2**32 - 1)
        self.cum_table = cumulative_table(_vocabulary.word_counts(self.wv), self.ns_exponent, domain)

    def reset_from(self, other_model: Any) -> None:
        """Take over another model's vocabulary, with fresh weights."""
        attributes = {attr: column.copy() for attr, column in other_model.wv.expandos.items()}
        keys = list(other_model.wv.index_to_key)
        self.wv = type(self.wv)(self.vector_size)
        _vocabulary.replace_words(self.wv, dict.fromkeys(keys, 0))
        self.wv.expandos.update(attributes)
        self.cum_table = other_model.cum_table
        self.corpus_count, self.corpus_total_words = other_model.corpus_count, other_model.corpus_total_words
        self._alignment = Alignment(cast("Word2Vec", self))
        self.init_weights()

    def start_from(self, vectors: Any, freeze: Iterable[Any] | bool = False, add_words: bool = True) -> None:
        """Take over any `KeyedVectors`, to fine-tune them. Call this between `build_vocab` and `train`.

        Training leaves the words in `freeze` as they are; True stands for all that were taken over. Words
        that the model lacks are added, unless `add_words` is false.
        """
        if self.wv.key_to_index and not len(self.wv.vectors):
            raise RuntimeError("the vocabulary has no vectors yet; call prepare_weights")
        if not hasattr(vectors, "key_to_index"):
            raise TypeError(f"start_from takes KeyedVectors, such as model.wv, not {vectors!r:.80}")
        if vectors.vector_size != self.wv.vector_size:
            raise ValueError(f"those vectors have size {vectors.vector_size}, and the model's {self.wv.vector_size}")
        taken = {key: row for key, row in vectors.key_to_index.items() if add_words or key in self.wv.key_to_index}
        frozen = (list(taken) if freeze else []) if isinstance(freeze, bool) else self.wv._as_keys(freeze)
        if unknown := [key for key in frozen if key not in taken and key not in self.wv.key_to_index]:
            raise KeyError(f"cannot freeze {unknown[0]!r}, which has no vector")
        self.wv.add_vectors(list(taken), vectors.vectors[list(taken.values())], replace=True)
        if frozen:
            self.wv._locks_for_each_word()[[self.wv.key_to_index[key] for key in frozen]] = 0

    def remove_words(self, words: Iterable[Any]) -> None:
        """Forget these words. The others keep their vectors and output weights, and training can go on."""
        if 0 < len(self.wv.vectors) == len(self.wv.key_to_index):
            align(cast("Word2Vec", self))  # refuses a faulty model before any word is gone
        self.wv.remove_words(words)
        if len(self.wv.vectors):
            align(cast("Word2Vec", self))

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Roughly how many bytes the model needs, by part."""
        words = vocab_size or len(self.wv)
        report = report or {}
        report["vocab"] = words * (700 if self.hs else 500)
        for name, is_used in (("vectors", True), ("syn1", self.hs), ("syn1neg", self.negative or self._is_exact)):
            if is_used:
                report[name] = words * self.vector_size * 4
        report["total"] = sum(report.values())
        return report

    def _check_update(self, update: bool) -> None:
        if update and not len(self.wv.vectors):
            raise RuntimeError("update=True needs an earlier vocabulary; first call build_vocab without it")

    def _check_whole_update(self, update: bool) -> None:
        """Whatever would stop an update's last step is refused before its first."""
        self._check_update(update)
        if update:
            align(cast("Word2Vec", self))

    def _shared_cache(self, corpus_iterable: Any, corpus_file: Any) -> IdCache | None:
        given = corpus_file if corpus_iterable is None else corpus_iterable
        return self._shared_read[1] if self._shared_read and self._shared_read[0] is given else None
