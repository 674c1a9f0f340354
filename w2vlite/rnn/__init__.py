"""Recurrent networks on a CPU: ready-made estimators, and the layers and optimisers that they are built from."""

from sklearn.exceptions import NotFittedError

from ._classifier import TextClassifier
from ._forecaster import Forecaster
from ._language_model import LanguageModel
from ._layers import Dropout, Embedding, Gradient, Linear, Pooling, Sequences, Trace
from ._loop import MONITORS
from ._optimizers import SGD, Adam
from ._recurrent import CELLS, GRU, LSTM, RNN
from ._tagger import SequenceTagger, find_spans, marks_spans, span_report
from ._tape import cross_entropy, softmax
from ._writers import Captioner, Seq2Seq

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


# Pickles name the public module, which leaves the private ones free to move.
for _name in set(__all__) - {"NotFittedError"}:
    globals()[_name].__module__ = __name__
