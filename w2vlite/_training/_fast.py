"""The default kernel, which trains in C: in vector registers or with BLAS, and without locks or in rounds.

With `deterministic=True`, and on a cluster, replicas train side by side and are merged after each round. A row's
changes d1...dK merge to sum(d) * min(1, 1.4 * sum(|d|^2) / |sum(d)|^2). That adds changes which are orthogonal and
damps those which agree, where summing all would diverge and averaging all would barely learn.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._native import vectors as native
from .._support import usable_variants
from ..corpus import MAX_SENTENCE_LENGTH
from ._scheduler import Kernel, Task, seed_of
from ._spans import SPAN_TOKENS, Cutter, Span
from ._state import HOT_OCCURRENCES, ModelState

# A thread keeps private copies of the commonest rows of each matrix. By Zipf's law, a row beyond these is used hardly
# once in a span, which would not repay its copy. More bytes would not stay in a core's cache.
_PRIVATE_ROWS, _PRIVATE_BYTES = 4000, 1_600_000
_NEAR_BYTES = 256 << 10  # So much of each of two matrices stays in a core's second cache, which has 512 KB or more.
_USES_OF_CACHED_WORD = 16  # with n-grams; more are no faster, and lose accuracy
_USES_BETWEEN_MERGES = 128  # of one hot row, by all threads together. Twice as many lose 0.04 on analogies.
_GROUP_SIZES = {"skip-gram": 22, "CBOW": 16, "DBOW": 16}  # the most inputs that can share samples at no loss
# Below this `ns_exponent` the samples are mostly rare words, which learn from little else, so fewer inputs share them.
_LOW_EXPONENT, _SMALL_GROUP = 0.5, 4
# Skip-gram draws fewer negative samples than word2vec, with this weight. A larger one adds variance to the gradient.
# With n-grams the time goes into fetching rows, so fewer samples would save too little.
SAMPLE_WEIGHT = 2
_HIGH_RATE = 0.06  # Longer steps vary enough, without the weight of a sample or the sharing of CBOW's samples.

_THREADS_FOR_USUAL_SPANS = 8  # more get longer spans, so that the thread which cuts them keeps up
# A thread copies and merges its private rows in each span. So spans are stretched while it still gets so many an epoch.
_SPANS_OF_THREAD, _MOST_STRETCH = 20, 2
_SHORTEST_SPAN = 10_000
_MANY_SPANS = 100  # An epoch this long is worth the time it takes to release the memory that counting has freed.

_SPANS_OF_ROUNDS, _MOST_TOKENS_PER_REPLICA = 10, 1_000_000  # the usual spans of an epoch, and the limit on one span
_STRIPES_PER_THREAD = 2  # of a merge, which evens out its work
# Longer rounds are faster, and learn less. A round has _ROUND_TOKENS / (replicas - 1) ** _ROUND_EXPONENT tokens.
_ROUND_TOKENS, _ROUND_EXPONENT = 1_000_000, 0.75
_FEWEST_REPLICA_TOKENS = 1000  # each slice cuts a sentence in two
# Identical updates merge to 1.4 times one update. From 2 up, a row that every replica has fitted would oscillate.
_BOLDNESS = 1.4
# An update that is shorter than so many times the learning rate cannot overshoot, so it is not damped.
_SAFE_STEPS = 50
_GROWTH = 0.3  # With two replicas, a round is longer than the first by this share of all that has been trained.


class Workload(NamedTuple):
    """The work that a kernel is about to do."""

    tokens: int  # in an epoch; 0 if unknown
    threads: int
    seed: int
    tokens_done: Callable[[], int]  # before the epoch that is being trained
    by_batch: bool = False  # whether user code runs after each batch, and so must see every update
    marks_rows: bool = False


def choose_variant(kernel: str, dims: int) -> str:
    """Return the implementation of a kernel for this processor."""
    if kernel != "auto":
        return kernel
    variants = native.available_kernels()
    return next(name for name in usable_variants(list(variants)) if dims >= variants[name])


def group_size(state: ModelState) -> int:
    """Return how many inputs share their negative samples. Fewer are slower, but give more independent draws."""
    has_long_steps = state.architecture == "CBOW" and state.highest_rate > _HIGH_RATE
    is_small = has_long_steps or state.settings.ns_exponent < _LOW_EXPONENT
    return _SMALL_GROUP if is_small else _GROUP_SIZES[state.architecture]


def sample_weight(rate: float) -> float:
    """Return the weight of skip-gram's negative samples, in a run that starts at this learning rate."""
    return SAMPLE_WEIGHT if rate * SAMPLE_WEIGHT <= _HIGH_RATE else max(_HIGH_RATE / rate, 1)


def _count_common(state: ModelState, rows: int) -> int:
    """Return how many of the first rows occur so often that their updates can wait for a merge."""
    return int(np.count_nonzero(state.vocabulary.kept_counts(slice(rows)) >= HOT_OCCURRENCES))


def merge_rule(rate: Any) -> tuple[float, Any]:
    """Return a merge's boldness at this learning rate, and the norm below which a change is not damped."""
    return _BOLDNESS, _SAFE_STEPS * rate


def round_ends(span: float, done: float, first: float, usual: float, replicas: int) -> list[float]:
    """Return where the rounds end that cover `span`, after `done` has been trained. The last may reach past it.

    Replicas that start from noise each settle on axes of their own, and merging those wastes most of their work. So
    rounds grow from the length `first` to `usual`, in step with what has been trained, and slower for more replicas.
    """
    ends, growth = [0.0], _GROWTH / max(replicas - 1, 1)
    while ends[-1] < span:
        ends.append(ends[-1] + min(first + growth * (done + ends[-1]), usual))
    return ends[1:]


class FastKernel(Kernel):
    """Each thread takes the next span, and all train one model without locks."""

    def __init__(self, state: ModelState, rows: np.ndarray, load: Workload) -> None:
        variant = choose_variant(state.settings.kernel, state.vectors.shape[1])
        self.uses_blas, self._load = variant == "blas", load
        self._batch_words = min(state.settings.batch_words, SPAN_TOKENS)
        shares_rows = load.threads > 1 and not load.by_batch and not state.settings.deterministic
        private = min(_PRIVATE_ROWS, _PRIVATE_BYTES // (4 * state.output_size))
        # DBOW's output rows learn too slowly if their merges are damped.
        has_hot_rows = shares_rows and state.architecture != "DBOW"
        caches_words = bool(state.ngrams) and not state.has_locks
        common = _count_common(state, private) if has_hot_rows or caches_words else 0
        merge_after = max(_USES_BETWEEN_MERGES // (load.threads if shares_rows else 1), 2)
        near = _NEAR_BYTES // (4 * state.output_size)
        self.trainer = native.Trainer(
            state.bind(rows, private * (shares_rows and load.tokens > SPAN_TOKENS)),
            variant,
            hot_rows=common * has_hot_rows,
            cached_words=common * caches_words,
            hot_nodes=private * shares_rows,
            near_rows=min(near, common * has_hot_rows) if shares_rows else near,  # other threads take shared rows away
            merge_after=min(merge_after, _USES_OF_CACHED_WORD) if state.ngrams else merge_after,
            group_size=group_size(state),
            sample_weight=1 if state.ngrams else sample_weight(state.highest_rate),
            compute_loss=state.settings.compute_loss,
            marks_rows=load.marks_rows,
        )
        if load.tokens > _MANY_SPANS * SPAN_TOKENS:
            native.release_free_memory()

    def cutter(self, tokens: int, threads: int) -> Cutter:
        """Shorten the last spans, so that threads finish together. Cut long sentences, so that they share them."""
        stretch = min(tokens // (threads * _SPANS_OF_THREAD * SPAN_TOKENS), _MOST_STRETCH) if threads > 1 else 1
        usual = 1 if self._load.by_batch else SPAN_TOKENS * max(threads // _THREADS_FOR_USUAL_SPANS, stretch, 1)

        def size(words_before: int) -> int:
            if threads == 1 or tokens <= max(SPAN_TOKENS, words_before):
                return usual
            return min(usual, max((tokens - words_before) // threads // 2, _SHORTEST_SPAN))

        return Cutter(self._batch_words, MAX_SENTENCE_LENGTH, size)

    def stages(self, span: Span, rates: np.ndarray, epoch: int) -> list[list[Task]]:
        seed = seed_of(self._load.seed, epoch, span)
        return [[functools.partial(self.trainer.train, span.ids, span.ends, rates, seed, span.tags)]]

    def stop(self) -> None:
        self.trainer.stop()


class RoundKernel(FastKernel):
    """`deterministic=True`: a span is some rounds, in which replicas train on a slice each and are then merged."""

    has_rounds = True

    def __init__(self, state: ModelState, rows: np.ndarray, load: Workload) -> None:
        super().__init__(state, rows, load)
        self._replicas = [native.Replica(self.trainer) for _ in range(state.settings.planned_threads)]

    def cutter(self, tokens: int, threads: int) -> Cutter:
        """Return a cutter that ignores the threads, because the result must not depend on them."""
        size = min(self._load.tokens // _SPANS_OF_ROUNDS, _MOST_TOKENS_PER_REPLICA * len(self._replicas))
        return Cutter(self._batch_words, MAX_SENTENCE_LENGTH, lambda _: max(size, SPAN_TOKENS))

    def stages(self, span: Span, rates: np.ndarray, epoch: int) -> list[list[Task]]:
        tokens, most = max(len(span.ids), 1), len(self._replicas)
        usual = _ROUND_TOKENS / (most - 1) ** _ROUND_EXPONENT
        done = self._load.tokens_done() + span.words_before
        bounds = np.array([0, *round_ends(tokens, done, _FEWEST_REPLICA_TOKENS, usual, most)])
        bounds *= tokens / bounds[-1]
        stages: list[list[Task]] = []
        stripes = _STRIPES_PER_THREAD * self._load.threads
        for start, stop in itertools.pairwise(bounds):
            replicas = self._replicas[: max(int(stop - start) // _FEWEST_REPLICA_TOKENS, 1)]
            cuts = np.linspace(start, stop, len(replicas) + 1).round().astype(int).tolist()
            slices = [_slice_of(span, rates, *each) for each in itertools.pairwise(cuts)]
            seeds = (seed_of(self._load.seed + (cut << 20), epoch, span) for cut in cuts)
            stages.append(
                [
                    functools.partial(self.trainer.train, ids, ends, its_rates, seed, tags, replica)
                    for (ids, ends, its_rates, tags), seed, replica in zip(slices, seeds, replicas, strict=False)
                ]
            )
            rule = merge_rule(max(float(each[2].max()) for each in slices))
            stages.append([functools.partial(self.trainer.merge, replicas, k, stripes, *rule) for k in range(stripes)])
        return stages


def _slice_of(span: Span, rates: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, Any]:
    """Return the ids, ends, rates and tags of a range of tokens. Sentences are cut, so all take equally long."""
    sentences = slice(span.ends.searchsorted(start), span.ends.searchsorted(stop) + 1)
    ends = np.minimum(span.ends[sentences], stop) - start
    return span.ids[start:stop], ends, rates[sentences], span.tags and (span.tags[0][sentences], *span.tags[1:])


def fast_kernel(state: ModelState, rows: np.ndarray, load: Workload) -> FastKernel:
    """Return the kernel that the settings ask for."""
    has_rounds = state.settings.deterministic and state.settings.planned_threads > 1 and not load.by_batch
    return (RoundKernel if has_rounds else FastKernel)(state, rows, load)
