"""Compatibility with gensim: converting objects, replacing its classes, and providing its old and private names."""

from . import _moved, _raw_jobs  # imported for what they add to other modules and classes
from ._conversion import from_gensim, to_gensim
from ._doc2vec_38 import Doc2VecTrainables, Doc2VecVocab, Doctag
from ._fasttext_38 import FastTextTrainables, FastTextVocab
from ._model_38 import Heapitem, Word2VecTrainables, Word2VecVocab
from ._not_included import explain_missing
from ._patch import load_ipython_extension, patch_gensim
from ._running import run_patched
from ._vectors_38 import Vocab

__all__ = ["from_gensim", "patch_gensim", "to_gensim"]
