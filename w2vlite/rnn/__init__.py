"""Recurrent networks on a CPU: a text classifier, and the layers and optimisers that it is made of."""

from ._classifier import TextClassifier
from ._estimator import NotFittedError
from ._feedforward import Dropout, Embedding, Linear, Pooling
from ._layer import Gradient, Trace
from ._losses import cross_entropy, softmax
from ._optimizers import SGD, Adam
from ._recurrent import GRU, LSTM, RNN
from ._sequences import Sequences

__all__ = [
    "GRU",
    "LSTM",
    "RNN",
    "SGD",
    "Adam",
    "Dropout",
    "Embedding",
    "Gradient",
    "Linear",
    "NotFittedError",
    "Pooling",
    "Sequences",
    "TextClassifier",
    "Trace",
    "cross_entropy",
    "softmax",
]
