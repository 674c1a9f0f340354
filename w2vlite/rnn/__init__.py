"""Recurrent networks on a CPU: estimators of each shape, and the layers and optimisers that they are made of."""

from .._estimators import NotFittedError
from ._captioner import Captioner
from ._classifier import TextClassifier
from ._feedforward import Dropout, Embedding, Linear, Pooling
from ._forecaster import Forecaster
from ._language_model import LanguageModel
from ._layer import Gradient, Trace
from ._losses import cross_entropy, softmax
from ._optimizers import SGD, Adam
from ._recurrent import CELLS, GRU, LSTM, RNN
from ._seq2seq import Seq2Seq
from ._sequences import Sequences
from ._tagger import SequenceTagger

__all__ = [
    "GRU",
    "LSTM",
    "RNN",
    "SGD",
    "Adam",
    "Captioner",
    "Dropout",
    "Embedding",
    "Forecaster",
    "Gradient",
    "LanguageModel",
    "Linear",
    "NotFittedError",
    "Pooling",
    "Seq2Seq",
    "SequenceTagger",
    "Sequences",
    "TextClassifier",
    "Trace",
    "cross_entropy",
    "softmax",
]
