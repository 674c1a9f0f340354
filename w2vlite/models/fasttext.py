"""`FastText`, its vectors and the files of Facebook's fastText."""

from ..compat import explain_missing
from ..embedding import FastText, FastTextTrainables, load_facebook_model, load_facebook_vectors, save_facebook_model
from ..embedding import Word2VecVocab as FastTextVocab
from ..vectors import FastTextKeyedVectors, compute_ngrams, compute_ngrams_bytes, ft_hash_bytes, ft_ngram_hashes
from .word2vec import FAST_VERSION, MAX_WORDS_IN_BATCH, KeyedVectors, Word2Vec, logger

__all__ = [
    "FAST_VERSION",
    "MAX_WORDS_IN_BATCH",
    "FastText",
    "FastTextKeyedVectors",
    "FastTextTrainables",
    "FastTextVocab",
    "KeyedVectors",
    "Word2Vec",
    "compute_ngrams",
    "compute_ngrams_bytes",
    "ft_hash_bytes",
    "ft_ngram_hashes",
    "load_facebook_model",
    "load_facebook_vectors",
    "logger",
    "save_facebook_model",
]
__getattr__ = explain_missing(__name__)
