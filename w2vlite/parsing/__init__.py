"""gensim's text filters."""

from ..compat import explain_missing
from . import preprocessing
from .preprocessing import (
    preprocess_documents,
    preprocess_string,
    remove_stopwords,
    split_alphanum,
    strip_multiple_whitespaces,
    strip_non_alphanum,
    strip_numeric,
    strip_punctuation,
    strip_short,
    strip_tags,
)

__all__ = [
    "preprocess_documents",
    "preprocess_string",
    "preprocessing",
    "remove_stopwords",
    "split_alphanum",
    "strip_multiple_whitespaces",
    "strip_non_alphanum",
    "strip_numeric",
    "strip_punctuation",
    "strip_short",
    "strip_tags",
]
__getattr__ = explain_missing(__name__)
