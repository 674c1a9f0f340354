"""`Doc2Vec` and its documents."""

from ..compat import explain_missing
from ..corpus import TaggedBrownCorpus, TaggedDocument, TaggedLineDocument
from ..embedding import Doc2Vec, Doc2VecTrainables
from ..embedding import Word2VecVocab as Doc2VecVocab
from ..vectors import Doctag
from .word2vec import CORPUSFILE_VERSION, FAST_VERSION, REAL, KeyedVectors, Word2Vec, logger

LabeledSentence = TaggedDocument

__all__ = [
    "CORPUSFILE_VERSION",
    "FAST_VERSION",
    "REAL",
    "Doc2Vec",
    "Doc2VecTrainables",
    "Doc2VecVocab",
    "Doctag",
    "KeyedVectors",
    "LabeledSentence",
    "TaggedBrownCorpus",
    "TaggedDocument",
    "TaggedLineDocument",
    "Word2Vec",
    "logger",
]
__getattr__ = explain_missing(__name__)
