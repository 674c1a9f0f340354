"""The n-gram helpers that gensim compiles."""

from .fasttext import FAST_VERSION, MAX_WORDS_IN_BATCH, compute_ngrams, compute_ngrams_bytes, ft_hash_bytes

__all__ = ["FAST_VERSION", "MAX_WORDS_IN_BATCH", "compute_ngrams", "compute_ngrams_bytes", "ft_hash_bytes"]
