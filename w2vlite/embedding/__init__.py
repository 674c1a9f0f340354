"""Training word vectors."""

from ._callbacks import CallbackAny2Vec
from ._checkpoint import CHECKPOINT_SECONDS, Checkpoint, choose_checkpoint
from ._doc2vec import Doc2Vec
from ._facebook import load_facebook_model, load_facebook_vectors, save_facebook_model
from ._fasttext import FastText
from ._model import whole_or_not_at_all
from ._refitting import refit_outputs
from ._run import ModelRun
from ._settings import check_can_train, check_training_request, warn_of_futile_corpus
from ._word2vec import Word2Vec

__all__ = ["CallbackAny2Vec", "Doc2Vec", "FastText", "Word2Vec"]
