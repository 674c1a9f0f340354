"""The engine that trains word vectors. It takes plain values, and knows no model class."""

from ._adaptive import LEAST_KEPT, initial_gain, word_factors
from ._epoch import Epochs, threads_for
from ._fast import Workload, fast_kernel, merge_rule, round_ends
from ._frequencies import (
    NOISE_DOMAIN,
    NoiseTable,
    check_cumulative_table,
    cumulative_table,
    keep_probabilities,
    keep_thresholds,
)
from ._prediction import Inferrer, pair_likelihood, score_sentences, word_probabilities
from ._raw_jobs import RawSource, train_batch
from ._run import CallbackAny2Vec, Run, check_callbacks, watches_batches
from ._scheduler import train_spans
from ._softmax import warn_of_cost
from ._sources import DocumentSource, Source
from ._spans import Schedule, check_sentence_weights
from ._state import KERNELS, OUTPUT_BIAS, ModelState, Settings, Tags, Vocabulary, as_native, check_locks
from ._tree import TREES, Tree, build_tree, graft
