"""Recurrent networks on a CPU: ready-made estimators, and the layers and optimisers that they are built from."""

import sys

from .._estimators import NotFittedError
from ._estimators import (
    Captioner,
    Forecaster,
    LanguageModel,
    Seq2Seq,
    SequenceTagger,
    TextClassifier,
    find_spans,
    marks_spans,
    span_report,
)
from ._layers import (
    CELLS,
    GRU,
    LSTM,
    RNN,
    Dropout,
    Embedding,
    Gradient,
    Linear,
    Pooling,
    Sequences,
    Trace,
    cross_entropy,
    softmax,
)
from ._training import MONITORS, SGD, Adam

sys.modules[f"{__name__}._losses"] = sys.modules[__name__]  # where the first release's pickles look for the losses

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
