"""The engine that trains word vectors. It takes plain values, and knows no model class."""

from ._blocks import BlockTrainer
from ._documents import DocumentRunner
from ._driver import Driver, Position
from ._inference import Inferrer
from ._kernels import Job, Kernel
from ._objectives import OUTPUT_BIAS, ExactSoftmax, HierarchicalSoftmax, NegativeSampling, Objective, Refit, is_numbers
from ._prediction import pair_likelihood, score_sentences, word_probabilities
from ._rounds import merge_rule, round_ends
from ._sampling import NOISE_DOMAIN, cumulative_table, keep_probabilities, keep_thresholds
from ._schedule import Schedule, check_sentence_weights
from ._settings import KERNELS, Settings
from ._softmax import warn_of_cost
from ._state import ModelState, Tags, as_native, check_locks
from ._threads import ThreadRunner
from ._tree import Tree
from ._tree_kinds import TREES, build_tree
from ._units import UNCUT, Planner, Unit
from ._vocabulary import Columns, Vocabulary, add_remembered, effective_min_count, rare_counts, retain, trimming_report
