"""`Word2Vec` and the corpus readers."""

import logging

from numpy import float32 as REAL

from ..compat import explain_missing
from ..corpus import BrownCorpus, LineSentence, PathLineSentences, Text8Corpus, TextsCorpus
from ..embedding import Heapitem, Word2Vec, Word2VecTrainables, Word2VecVocab
from .keyedvectors import KeyedVectors, Vocab

MAX_WORDS_IN_BATCH = 10_000
FAST_VERSION = CORPUSFILE_VERSION = 1  # programs check these to see that the compiled code is there

logger = logging.getLogger("w2vlite.embedding")  # above the loggers of training, so its level governs them

__all__ = [
    "CORPUSFILE_VERSION",
    "FAST_VERSION",
    "MAX_WORDS_IN_BATCH",
    "REAL",
    "BrownCorpus",
    "Heapitem",
    "KeyedVectors",
    "LineSentence",
    "PathLineSentences",
    "Text8Corpus",
    "TextsCorpus",
    "Vocab",
    "Word2Vec",
    "Word2VecTrainables",
    "Word2VecVocab",
    "logger",
]
__getattr__ = explain_missing(__name__)
