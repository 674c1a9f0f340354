"""Vectors looked up by key, and the questions that can be asked of them."""

from ._borrowing import copy_vectors, report_coverage, vectors_of
from ._columns import Columns, resized
from ._evaluation import (
    GENSIM_ANALOGIES,
    GENSIM_RATINGS,
    correlate_pairs,
    evaluate_analogies,
    gensim_files,
    list_sessions,
    read_pairs,
    read_questions,
    score_answers,
)
from ._exact_search import Group, Search, answer, as_pairs, as_two_arrays, best_of_scores, group_size
from ._fasttext import FastTextKeyedVectors
from ._filters import Filter, KeySet
from ._index import VectorIndex
from ._keyedvectors import KeyedVectors
from ._keys import is_integer
from ._linalg import argsort, fill_randomly, prep_vectors, pseudorandom_weak_vector, row_norms, unit_rows, unitvec
from ._ngrams import Ngrams, compute_ngrams, compute_ngrams_bytes, ft_hash_bytes, ft_ngram_hashes, has_ngrams
from ._queries import Queries
from ._table import Table, key_fields
from ._views_38 import Doctag, Vocab
