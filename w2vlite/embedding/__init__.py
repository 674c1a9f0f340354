"""The models that train vectors."""

from ._counts import effective_min_count
from ._doc2vec import Doc2Vec
from ._fasttext import FastText, load_facebook_model, load_facebook_vectors, save_facebook_model
from ._node2vec import node2vec
from ._parts_38 import Doc2VecTrainables, FastTextTrainables, Heapitem, Word2VecTrainables, Word2VecVocab
from ._settings import CHECKPOINT_SECONDS, choose_checkpoint, warn_of_single_tokens
from ._word2vec import Word2Vec
