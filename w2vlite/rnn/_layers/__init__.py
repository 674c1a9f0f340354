"""Layers with their forward and backward passes, and the tape that chains them."""

from ._base import Gradient, Runner, Trace, WeightedLayer, group_by_layer, run_serially, sum_gradients
from ._decoder import Decoder
from ._feedforward import Dropout, Embedding, Linear, Pooling
from ._losses import cross_entropy, sigmoid, softmax
from ._recurrent import CELLS, GRU, LSTM, RNN, Recurrent
from ._sequences import Sequences, concatenate, ranges
from ._sweeps import fastest_variant
from ._tape import BatchLoss, Regularization, Tape, join_losses
